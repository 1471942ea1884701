"""`Setup`, and the arguments of a `Study` as the trees that its cases are built from."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np

from simulate.config.cases import build_case
from simulate.config.grid import CaseConfig, Grid
from simulate.config.parts import name_of
from simulate.core.arguments import checks_types
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, require
from simulate.core.identity import added
from simulate.design.case import Case
from simulate.design.measurement import Job, Measurement
from simulate.design.sweep import Sweep
from simulate.distributions.moving import refuse_data


@checks_types
@dataclass(frozen=True, eq=False)
class Setup:
    """A method with settings of its own, or a single case. Whatever is None is taken from the study.

    Parameters
    ----------
    method : a Method or its name, a scikit-learn classifier or a function; by default AdaBoost.
    learner, loss : in place of the method's own. A name will do for either, a classifier as a learner, and a function
        as a loss. A method that is a function has no loss of its own: this one says that its score is on that scale.
    distribution : for a single case.
    n, large_n, alpha, rounds, stop, replicates, seed, metrics, cost : as for `Study`.
    max_work, max_large_seconds, effort, far_n, coupled : as for `Study`.
    measurements, jobs : in addition to the study's.
    """

    method: Any = None
    learner: Any = None
    loss: Any = None
    _: KW_ONLY
    distribution: Any = None
    n: Iterable[int] | None = None
    large_n: Iterable[int] | None = None
    alpha: Iterable[float] | float | None = None
    rounds: Iterable[int] | int | None = None
    stop: Sequence[Any] | None = None
    metrics: Sequence[Any] | None = None
    cost: Any = None
    replicates: int | None = None
    max_work: float | None = None
    max_large_seconds: float | None = None
    effort: int | None = None
    seed: int | None = None
    measurements: Sequence[Measurement] = ()
    jobs: Sequence[Job | Callable[..., Job]] = ()
    far_n: Iterable[Any] | None = None
    coupled: bool | None = added(None)

    def __post_init__(self) -> None:
        for name in ("n", "large_n", "far_n", "alpha", "rounds", "stop", "metrics", "measurements", "jobs"):
            object.__setattr__(self, name, as_sequence(getattr(self, name)))

    def over(self, base: "Setup") -> "Setup":
        given = {name: value for name, value in vars(self).items() if value is not None}
        for measurement in self.measurements:
            if not isinstance(measurement, Measurement):
                raise InputError(f"measurements must be Measurement objects, not {measurement!r:.80}")
        tables = [measurement.table for measurement in self.measurements]
        require(len(set(tables)) == len(tables), "measurements", "of different tables", tables)
        # A measurement replaces the base's one of the same table.
        by_table = {measurement.table: measurement for measurement in (*base.measurements, *self.measurements)}
        given |= {"measurements": tuple(by_table.values()), "jobs": (*base.jobs, *self.jobs)}
        return replace(base, **given)


def as_sequence(values: Any) -> Any:
    """A generator can be read only once, and a set or a Series is no list. Anything else is left as it is."""
    is_plain = isinstance(values, Sequence | Mapping | np.ndarray) or not isinstance(values, Iterable)
    return values if is_plain else tuple(values)


def labelled(values: Any, group: str) -> dict[str, Any]:
    """One part, a list of them, or a mapping from labels."""
    if isinstance(values, Mapping):
        pairs = [(str(label), value) for label, value in values.items()]
    elif isinstance(values, list | tuple | Iterator):
        pairs = [(_label_of(value), value) for value in values]
    else:
        pairs = [(_label_of(values), values)]
    if not pairs:
        raise InputError(f"{group} is empty")
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{group}: two of them have one name. Give a mapping from your own labels")
    return dict(pairs)


def _label_of(value: Any) -> str:
    if isinstance(value, Setup):
        return name_of("adaboost" if value.method is None else value.method)
    return name_of(value)


_SHORT_NAMES = {"results": "risk", "curves": "curve"}
"""What a key such as measurements.risk.points calls the standard measurements. Any other goes by its table."""


def _config(setup: Setup, words: Sequence[str], **more: Any) -> CaseConfig:
    tree = {name: getattr(setup, name) for name in (*PARTS, "seed", "metrics", "cost")}
    tree["sweep"] = {field.name: getattr(setup, field.name) for field in fields(Sweep)}
    tree["measurements"] = {_SHORT_NAMES.get(own.table, own.table): own for own in setup.measurements}
    tree["jobs"] = {f"job{number}": job for number, job in enumerate(setup.jobs)}
    own = frozenset(group for group in PARTS if tree[group] is not None)
    return CaseConfig(tree, words, own=own, is_strict=True, **more)


def _crossed(distributions: Any, methods: Any, base: Setup) -> Iterator[CaseConfig]:
    """Each method on each distribution."""
    refuse_data(distributions, "distributions: this")
    groups = {"distribution": distributions, "method": methods}
    given = frozenset(group for group, values in groups.items() if isinstance(values, Mapping))
    distributions = labelled("triangle" if distributions is None else distributions, "distributions")
    methods = labelled("adaboost" if methods is None else methods, "methods")
    for (where, P), (how, method) in itertools.product(distributions.items(), methods.items()):
        setup = method if isinstance(method, Setup) else Setup(method)
        if setup.distribution is not None:
            raise InputError(f"methods: {how} has a distribution of its own. Put it in cases")
        words = [name for name, group in ((where, distributions), (how, methods)) if len(group) > 1]
        names = {"distribution": where, "method": how}
        yield _config(replace(setup, distribution=P).over(base), words, names=names, as_given=given)


def cases_of(
    distributions: Any, methods: Any, cases: Mapping[str, Setup | CaseConfig] | None, base: Setup, grid: Grid
) -> tuple[list[Case], list[Job]]:
    """From the arguments of `Study`: its cases, and the jobs of YAML that belong to none of them.

    The command line gives its cases as `CaseConfig`s, which the grid has expanded already.
    """
    configs: list[CaseConfig] = []
    if not cases or distributions is not None or methods is not None:
        configs += _crossed(distributions, methods, base)
    for label, setup in (cases or {}).items():
        require(isinstance(setup, Setup | CaseConfig), "cases", "a mapping from labels to Setups", setup)
        if isinstance(setup, Setup):
            configs.append(_config(setup.over(base), [str(label)], title=str(label)))
    configs = grid.expand(configs)
    grid.require_all_used()
    built = list(map(build_case, configs))
    built += [build_case(own, sweep_prefix="sweep.") for own in (cases or {}).values() if isinstance(own, CaseConfig)]
    labels = [case.label for case, _ in built]
    require(len(set(labels)) == len(labels), "cases", "labelled differently from one another", labels)
    jobs = {node: job for _, shared in built for node, job in shared.items()}
    return [case for case, _ in built], list(jobs.values())
