from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from simulate import distributions as D
from simulate.cli.load import load
from simulate.cli.sources import HydraRegistry, _compose, parse_override
from simulate.config.registry import BUILT_IN, GROUPS, Registry
from simulate.core import InputError, PowerLaw
from simulate.core.spelling import as_override
from simulate.learners import Tree
from simulate.losses import Logistic, Quadratic, TruncatedQuadratic
from simulate.methods import Knn
from simulate.sweep.executors import Local

MAIN = "experiment=adaboost_consistency"


def cases(*overrides, **options):
    return load([MAIN, "sweep.n=[10,20]", *overrides], multirun=True, **options).cases


def user_file(name, text):
    path = Path("my conf", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("group", [group for group in GROUPS if group != "experiment"])
@pytest.mark.soak
def test_a_built_in_part_reads_as_hydra_would_compose_it(group):
    library = HydraRegistry()
    for name in library.options(group):
        assert library.option(group, name) == _compose(group, name, BUILT_IN)


def test_a_method_brings_its_own_parts():
    assert cases("method=logitboost")[0].parts.loss == Logistic()
    assert cases("method=neural_net")[0].parts.loss == TruncatedQuadratic(0.8)
    assert cases("loss.target=0.8", "loss=quadratic", "method=neural_net")[0].parts.loss == Quadratic(0.8)
    assert cases("method=real_adaboost")[0].names["learner"] == "real_stump"
    (case,) = cases("method=knn", "method.k={scale:2,exponent:0.3}")
    assert (case.parts.method, case.parts.loss) == (Knn(PowerLaw(2, 0.3)), None)
    assert [schedule.label for schedule in case.schedules] == ["k = 2·n^0.3"]
    assert cases("method=l1_penalized", "method.penalty={scale:1,exponent:-0.3}")[0].parts.method.penalty == PowerLaw(
        1, -0.3
    )


def test_a_part_that_is_not_used_does_not_multiply_a_grid():
    found = cases("method=adaboost,knn", "learner=stump,tree", "learner.max_leaves=3,4")
    assert [case.label for case in found] == [
        "adaboost, stump",
        "adaboost, tree, learner.max_leaves=3",
        "adaboost, tree, learner.max_leaves=4",
        "knn",
    ]
    assert found[2].parts.learner == Tree(4)


def test_numbers_and_sweeps_as_hydra_writes_them():
    assert cases("sweep.n=[1e2,1e5]", "++sweep.replicates=1e1", "~sweep.rounds")[0].sweep.sizes == [100, 100_000]
    assert [case.seed for case in cases("seed=range(3)")] == [0, 1, 2]
    assert len(cases("distribution=glob(*norm)")) == 3
    assert load([MAIN, "seed=7", "output_dir=runs/${seed}"]).output_dir == Path("runs/7")


def test_a_name_chooses_the_part_and_does_not_just_label_it():
    assert cases("distribution=twonorm", "distribution.name=ringnorm")[0].parts.distribution == D.Ringnorm()


def test_a_case_without_fits_stays_so():
    found = load(["experiment=psi_transform", "sweep.n=[20]"]).cases
    assert [case.label for case in found if not case.points] == ["perceptron"]


def test_slips_in_a_users_files_are_refused(cli):
    user_file("experiment/mine.yaml", "grid: {method.shrinkge: [0.1, 1]}\n")
    assert "Did you mean method.shrinkage" in cli("--config-dir", "my conf", "experiment=mine", "distribution=disc")[2]
    user_file(
        "slips.py",
        "from simulate.distributions import MarginalEta, Triangle\n"
        "class Steep(Triangle):\n    def eta(self, X): return 2 * X[:, 0]\n"
        "class Loop(MarginalEta):\n    def __init__(self): super().__init__(self.w)\n    def w(self, X): return X[:, "
        "0]\n",
    )
    for name, message in (("Steep", "between 0 and 1"), ("Loop", "refers to itself")):
        status, _, error = cli("--config-dir", "my conf", MAIN, f"distribution._target_=slips.{name}")
        assert status == 2 and message in error


def test_nested_parts():
    (case,) = cases("distribution.base.d=3", "distribution.base=twonorm", "distribution=label_noise")
    assert case.parts.distribution == D.LabelNoise(D.Twonorm(3))
    (case,) = cases(
        "distribution=gaussian_mixture",
        "distribution.components=[{label:1,mean:[0],covariance:[4]},{label:-1,mean:[1]}]",
    )
    assert case.parts.distribution.components[0].root == [2]
    nested = cases(
        "method=sklearn", "method.estimator._target_=sklearn.svm.SVC", "+method.estimator.C={scale:1,exponent:1}"
    )
    direct = cases("method._target_=sklearn.svm.SVC", "method.C={scale:1,exponent:1}")
    assert nested[0].parts.method == direct[0].parts.method and direct[0].parts.method.estimator.build(20, 0).C == 20


def test_cases_grids_and_overrides_in_a_users_experiment(home):
    user_file(
        "experiment/mine.yaml",
        "distribution: {name: checkerboard, cells: 3}\ngrid: {distribution.noise: [0.1, 0.2]}\nsweep: {n: [9]}\n"
        "cases:\n  a: {sweep: {replicates: 2}}\n  b: {method: knn, distribution: {d: 3}}\n",
    )

    def mine(*overrides):
        return {case.label: case for case in load(["experiment=mine", *overrides], config_dir="my conf").cases}

    found = mine()
    assert found["b, distribution.noise=0.2"].parts.distribution == D.Checkerboard(3, 3, 0.2)
    assert [case.sweep.replicates for case in found.values()] == [2, 2, 32, 32]
    assert mine("distribution.noise=0.3", "cases=[a]")["a"].parts.distribution == D.Checkerboard(3, 2, 0.3)
    assert mine("distribution=checkerboard")["a"].parts.distribution == D.Checkerboard()
    assert "b, method.k=3, distribution.noise=0.1" in mine("method.k=3")


def test_an_experiment_in_hydras_own_style(home):
    user_file(
        "experiment/mine.yaml",
        "# @package _global_\ndefaults:\n  - override /distribution: twonorm\n  - override /method: logitboost\n  - "
        "_self_\ndistribution: {d: 4}\n",
    )
    (case,) = load(["experiment=mine"], config_dir="my conf").cases
    assert (case.parts.distribution, case.names["method"]) == (D.Twonorm(4), "logitboost")


def test_a_users_file_with_a_built_in_name_takes_its_place_with_a_notice(cli, caplog):
    user_file("distribution/triangle.yaml", "_target_: simulate.distributions.Triangle\nperiods: 5\n")
    status, output, _ = cli("--config-dir", "my conf", MAIN, "--cfg", "job")
    assert status == 0
    assert "periods: 5" in output
    assert "distribution=triangle is your file my conf/distribution/triangle.yaml" in caplog.text


@pytest.mark.parametrize("typed", ["sweep.rounds=[]", "sweep.alpha=[]", "sweep.n=[8]"])
def test_an_experiments_schedules_give_way_to_a_method_without_rounds(typed):
    assert load([MAIN, "method=knn", typed]).plan.requests
    with pytest.raises(InputError, match="leave alpha out"):
        load([MAIN, "method=knn", "sweep.alpha=[0.3]"])


def test_list_and_cfg_run_nothing(cli):
    lines = cli("list")[1].splitlines()
    for group in GROUPS:
        assert all(
            any(line.startswith(f"  {name} ") and len(line.split()) > 1 for line in lines)
            for name in Registry().options(group)
        )
    status, output, _ = cli(MAIN, "method=l2boost", "--cfg", "job")
    assert status == 0 and yaml.safe_load(output)["loss"]["name"] == "quadratic" and not list(Path().iterdir())


def test_workers_are_limited_by_memory_and_by_the_allocation(monkeypatch):
    tasks = list(load([MAIN, "sweep.n=[1e4]", "method=ls_svm", "sweep.replicates=8"]).plan.tasks({}))
    assert Local(8, memory_gb=3.5).workers(tasks) == 3  # a Gram matrix is 0.8 GB
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "5")
    assert Local(memory_gb=100).workers(tasks) == 5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("experiment=nope", "adaboost_consistency"),
        ("distribution=triangel", "Did you mean triangle"),
        ("sweep.replicate=3", "Did you mean sweep.replicates"),
        ("+typo=3", "typo is not a key"),
        ("+distribution.typo=3", "distribution.periods"),
        ("executor.typo=3", "executor.n_jobs"),
        ("sweep.alpha=[1]", "sweep.alpha must be"),
        ("sweep.alpha=[nan]", "sweep.alpha must be"),
        ("sweep.n=[]", "sweep.n must be"),
        ("sweep.n=[0]", "sweep.n must be"),
        ("sweep.n=[10.5]", "sweep.n must be a whole number"),
        ("sweep.n=[1,2", "cannot read"),
        ("sweep.n=null references=false", "nothing to run"),
        ("sweep.alpha=[] sweep.rounds=[]", "both empty"),
        ("sweep.replicates=0", "sweep.replicates must be"),
        ("sweep.replicates=true", "sweep.replicates cannot be"),
        ("sweep=3", "sweep must hold keys"),
        ("sweep.max_work=2", "leaves out every point"),
        ("seed=-1", "seed must be"),
        ("sweep.n=[1e12]", "limits.max_cells"),
        ("sweep.replicates=1e9", "limits.max_tasks"),
        ("sweep.max_work=null", "limits.max_rounds"),
        ("sweep.n=[1e7] sweep.max_work=1e9 executor.memory_gb=1", "executor.memory_gb"),
        ("distribution=checkerboard distribution.noise=0.7", "distribution.noise must be"),
        ("distribution=table", "distribution.path has no value"),
        ("distribution=table distribution.path=absent.csv", "absent.csv cannot be read"),
        ("distribution._target_=absent.Thing", "cannot import"),
        ("distribution._target_=simulate.losses.Hinge", "does not give a Distribution"),
        ("method=adaboost,logitboost", "Add -m"),
        ("method=adaboost loss=logistic", "method=boost"),
        ("method=boost loss=hinge", "not differentiable"),
        ("method=knn learner=tree", "uses no learner"),
        ("method=knn method.k=-1", "method.k must be"),
        ("method=knn method.k={scale:1,power:2}", "method.k.power is not a key"),
        ("method=svm", "limited to n = 20000"),
        ("method=sklearn method.estimator.typo=1", "typo"),
        ("learner=sklearn learner.estimator._target_=sklearn.neighbors.KNeighborsClassifier", "sample_weight"),
        ("learner=exact_tree learner.max_leaves=5", "learner.max_leaves must be"),
        ("distribution=disc learner=half_space", "8192"),
        ("experiment=boosting_vs_svm sweep.n=[5001]", "limited to n = 5000"),
        ("metrics=[breir]", "Did you mean brier"),
        ("metrics=[cost] cost=2", "cost must be"),
        ("figures.colors.adaboost=blurple", "figures.colors must be"),
        ("baseline.metod=adaboost", "Did you mean method"),
        ("sweep.large_n=[1e16]", "sweep.large_n must be"),
        ("sweep.n=[1,024]", "thousands separator"),
        ("findings=3", "findings"),
        ("measurements={x:3}", "measurements.x needs a _target_"),
        ("distribution=label_noise distribution.base.name=twonorm", "not a key"),
        ("cases=[absent]", "no case absent"),
        ("shard=4/4", "shard must be"),
        ("executor.n_jobs=0", "executor.n_jobs must be"),
        ("findings=absent.findings", "findings: cannot import"),
        ("-m output_dir=a,b", "takes one value"),
        ("-m seed=range(1000000000)", "above the limit"),
        ("output_dir=file/below", "output_dir: cannot write"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(words, message, cli):
    Path("file").touch()
    status, output, error = cli(MAIN, *words.split())
    assert (status, output) == (2, "") and message in error and len(error.splitlines()) == 1
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_text_stays_text(home):
    user_file(
        "experiment/mine.yaml",
        "cases: {1.10: {}, 1.1: {seed: 1}, no: {seed: 2}}\nexecutor: {name: slurm, time: 12:00:00}\n",
    )
    study = load(["experiment=mine", "output_dir=0.10"], config_dir="my conf")
    assert [case.label for case in study.cases] == ["1.10", "1.1", "no"]
    assert (study.executor.time, study.output_dir) == ("12:00:00", Path("0.10"))
    assert cases("distribution=disc", "distribution.noise=range(0.1,0.13,0.01)")[2].label == "distribution.noise=0.12"
    user_file("experiment/mine.yaml", "sweep: {n: [1,024, 2,048]}\n")
    with pytest.raises(ValueError, match="thousands separator"):
        load(["experiment=mine"], config_dir="my conf")


def test_other_sizes_or_parts_drop_an_experiments_large_sizes():
    def large(*words):
        return load([MAIN, *words]).cases[0].sweep.large_sizes

    assert large() == large("method=adaboost", "seed=1") and large()[-1] == 10**8
    assert large("sweep.n=[9]") == large("method=logitboost") == [] and large("sweep.n=[9]", "sweep.large_n=[1e9]") == [
        10**9
    ]


@given(st.text(st.sampled_from("\\\"' a$,[]{}=:α"), min_size=1))
def test_a_label_in_a_printed_override_is_read_back_as_it_was(label):
    _, (value,), _ = parse_override(f"cases={as_override([label])}", Registry(), multirun=False)
    assert value == [label]
