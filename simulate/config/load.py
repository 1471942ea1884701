"""The whole configuration of a study, checked before any work starts."""

import re
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simulate.config.catalogue import GROUPS, PARTS, Catalogue
from simulate.config.objects import build, call, coerce, is_estimator, locate, parameters, recipe
from simulate.config.sources import Library, Tree, as_yaml, parse_override, resolved
from simulate.config.trees import CASE_KEYS, CaseTree, Expansion, assign, complete, keys_of
from simulate.core.errors import InputError, require, suggest
from simulate.distributions import Distribution
from simulate.learners import Learner, SklearnLearner
from simulate.losses import Loss
from simulate.methods import Method, Sklearn
from simulate.sweep.case import Case, Sweep
from simulate.sweep.executors import Executor
from simulate.sweep.measurement import Job, Measurement, Parts
from simulate.sweep.plan import Limits, Plan, Shard
from simulate.sweep.standard import references

STUDY_KEYS = ("title", "output_dir", "executor", "shard", "limits", "references", "findings", "standard_figures")


@dataclass(frozen=True, eq=False)
class Study:
    """`arguments` is the command line that gives this study, and `yaml` its resolved config."""

    name: str
    title: str
    cases: list[Case]
    plan: Plan
    executor: Executor
    shard: Shard | None
    output_dir: Path
    findings: str | None
    standard_figures: bool
    arguments: list[str]
    yaml: str

    def command(self, verb: str = "") -> str:
        return shlex.join(["python", "-m", "simulate", *filter(None, [verb]), *self.arguments])


def load(overrides: Sequence[str], *, multirun: bool = False, config_dir: str | Path | None = None) -> Study:
    """The study that some overrides describe; one of them must be `experiment=NAME`."""
    library = Library(Catalogue(None if config_dir is None else Path(config_dir)))
    for folder in filter(None, [Path.cwd(), config_dir]):  # where a user's own modules are
        if str(Path(folder).resolve()) not in sys.path:
            sys.path.append(str(Path(folder).resolve()))
    fixed, swept = _split(overrides, library.catalogue, multirun)
    if "experiment" not in fixed:
        raise InputError(
            f"experiment has no value: add experiment=NAME. {suggest('', library.catalogue.options('experiment'))}"
        )
    name = fixed.pop("experiment")
    root = library.option("experiment", name)
    _require_keys(root, (*CASE_KEYS, *STUDY_KEYS, "cases", "grid"), f"experiment={name}: ")
    entries = _entries(root["cases"], fixed.pop("cases", None))
    settings = _settings(
        library, root, {key: fixed.pop(key) for key in list(fixed) if key.partition(".")[0] in STUDY_KEYS}
    )

    # An override of a key replaces the grid on it, and choosing a part drops the grid on its parameters.
    chosen = {key.removesuffix("._target_") for key in (*fixed, *swept)}
    grid = coerce(root["grid"] or {}, dict[str, list[Any]], "grid")
    grid = {key: values for key, values in grid.items() if not {key, key.partition(".")[0]} & chosen} | swept
    for key, values in grid.items():
        require(values, f"grid.{key}", "a list of values", values)
    expansion = Expansion(library, known=set(STUDY_KEYS[1:5]) | {"cases"})
    trees = expansion.cases(root, entries, grid, fixed, optional=set(grid) - set(swept))
    trees = [CaseTree(case.label, resolved(case.tree), case.varied) for case in trees]
    settings = {
        key: value
        for key, value in resolved(trees[0].tree | settings | {"experiment": name}).items()
        if key in settings
    }

    cases = [_case(case) for case in trees]
    jobs = _jobs(trees, cases)
    if coerce(settings["references"], bool, "references"):
        jobs += [(job, case) for case in cases for job in references(case)]
    plan = Plan.of(cases, jobs, call(Limits, settings["limits"], "limits"))
    if not plan.works:
        raise InputError("sweep.n has no value, so there is nothing to run: add sweep.n=[100,1000]")
    settings["output_dir"] = str(
        settings["output_dir"] if settings["output_dir"] is not None else Path("results", name)
    )
    require(settings["output_dir"], "output_dir", "a folder", "")
    flags = ["-m"] * bool(swept) + ([] if config_dir is None else ["--config-dir", str(config_dir)])
    shown = trees[0].tree if len(trees) == 1 and not root["cases"] else {"cases": {c.label: c.tree for c in trees}}
    return Study(
        name=name,
        title=str(settings["title"] or name),
        cases=cases,
        plan=plan,
        executor=build(settings["executor"], "executor", Executor),  # type: ignore[type-abstract]
        shard=_shard(settings["shard"]),
        output_dir=Path(settings["output_dir"]).expanduser(),
        findings=coerce(settings["findings"], str | None, "findings"),
        standard_figures=coerce(settings["standard_figures"], bool, "standard_figures"),
        arguments=flags + [text for text in overrides if not re.match(r"\+*shard=", text)],
        yaml=as_yaml(settings | shown),
    )


def findings_of(study: Study) -> Callable[..., Any] | None:
    """The experiment's function from tables to findings. It is imported late, since it imports matplotlib."""
    return None if study.findings is None else coerce(study.findings, Callable[..., Any], "findings")


def named_loss(name: str) -> Loss | None:
    """The built-in loss that a table names, if there is one that needs no further parameters."""
    library = Library(Catalogue())
    name = re.sub(r"[\s-]+", "_", name.lower())
    if name == "from_function" or name not in library.catalogue.options("loss"):
        return None
    return build(complete(library, "loss", name), "loss", Loss)  # type: ignore[type-abstract]


def _split(overrides: Sequence[str], catalogue: Catalogue, multirun: bool) -> tuple[Tree, dict[str, list[Any]]]:
    fixed: Tree = {}
    swept: dict[str, list[Any]] = {}
    for text in overrides:
        key, values, is_sweep = parse_override(text, catalogue, multirun)
        key = re.sub(rf"^({'|'.join(GROUPS)})\.name$", r"\1", key)  # as an experiment's YAML spells it
        if is_sweep and key.partition(".")[0] not in CASE_KEYS:
            raise InputError(f"{key} takes one value: -m can vary {', '.join(CASE_KEYS)}")
        (fixed if is_sweep else swept).pop(key, None)
        (swept if is_sweep else fixed)[key] = values if is_sweep else values[0]
    return fixed, swept


def _require_keys(tree: Tree, known: Sequence[str], place: str) -> None:
    for key, value in tree.items():
        if key not in known:
            raise InputError(f"{place}{key} is not a key. {suggest(str(key), known)}")
        if key in ("sweep", "measurements", "jobs", "limits") and not isinstance(value, dict):
            raise InputError(f"{place}{key} must hold keys of its own, not {value!r}")


def _entries(listed: Any, chosen: Any) -> dict[str, Tree]:
    """The experiment's cases by label, or those that `cases=[…]` selects."""
    if listed and not isinstance(listed, dict):
        raise InputError("cases must map each case's label to its settings")
    entries = {str(label): coerce(entry or {}, dict, f"cases.{label}") for label, entry in (listed or {}).items()}
    for label, entry in entries.items():
        _require_keys(entry, CASE_KEYS, f"cases.{label}.")
    if chosen is None:
        return entries or {"": {}}
    labels = [str(label) for label in (chosen if isinstance(chosen, list) else [chosen])]
    require(labels, "cases", "a list of labels", labels)
    for label in labels:
        if label not in entries:
            raise InputError(f"cases: there is no case {label}. {suggest(label, entries)}")
    return {label: entry for label, entry in entries.items() if label in labels}


def _settings(library: Library, root: Tree, overrides: Tree) -> Tree:
    """The keys that belong to the study as a whole."""
    settings = {key: root[key] for key in STUDY_KEYS}
    settings["executor"] = complete(library, "executor", overrides.pop("executor", root["executor"]), "local")
    for key, value in overrides.items():
        if not assign(settings, key, value):
            raise InputError(
                f"{key} is not a key. "
                f"{suggest(key, (k for k in keys_of(settings) if k.partition('.')[0] == key.partition('.')[0]))}"
            )
    _require_keys(settings, STUDY_KEYS, "")
    return settings


def _shard(text: object) -> Shard | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", str(text))
    require(match and int(match[1]) < int(match[2]), "shard", "I/K with I from 0 to K−1, such as 0/4", text)
    return Shard(*map(int, str(text).split("/")))


def _part(tree: Tree, group: str) -> Any:
    node = tree[group]
    if node is None:
        return None
    wrap = {"method": Sklearn, "learner": SklearnLearner}.get(group)
    if wrap and is_estimator(locate(node["_target_"], f"{group}._target_")):
        return wrap(recipe(node, group))
    kind: Any = {"distribution": Distribution, "method": Method, "learner": Learner, "loss": Loss}[group]
    return build(node, group, kind)


def _case(case: CaseTree) -> Case:
    tree = case.tree
    _require_keys(tree, CASE_KEYS, "")
    measurements = tuple(
        build(node, f"measurements.{name}", Measurement)  # type: ignore[type-abstract]
        for name, node in tree["measurements"].items()
        if node is not None
    )
    tables = [measurement.table for measurement in measurements]
    require(len(set(tables)) == len(tables), "measurements", "of different tables", tables)
    parts, sweep = Parts(*(_part(tree, group) for group in PARTS)), call(Sweep, tree["sweep"], "sweep")
    names = {group: tree[group] and tree[group]["name"] for group in PARTS}
    return Case(case.label, parts, sweep, coerce(tree["seed"], int, "seed"), measurements, names, case.varied)


def _jobs(trees: Sequence[CaseTree], cases: Sequence[Case]) -> list[tuple[Job, Case | None]]:
    """A job that takes parts, or that a grid varies, belongs to its case; any other runs once."""
    jobs: list[tuple[Job, Case | None]] = []
    for tree, case in zip(trees, cases, strict=True):
        for name, node in tree.tree["jobs"].items():
            if node is None:
                continue
            takes = set(parameters(locate(node["_target_"], f"jobs.{name}"))) & set(PARTS) - set(node)
            supplied = {group: getattr(case.parts, group) for group in takes}
            if unused := [group for group, part in supplied.items() if part is None]:
                raise InputError(f"method: this experiment's {name} needs a method that uses a {unused[0]}")
            job = build(node, f"jobs.{name}", Job, supplied)  # type: ignore[type-abstract]
            owned = takes or any(key == "seed" or key.startswith(f"jobs.{name}.") for key in case.varied)
            if owned or (job, None) not in jobs:
                jobs.append((job, case if owned else None))
    return jobs
