"""Cases from the objects that stand for their parts."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any

import numpy as np

from simulate.core.errors import BadValueError, InputError, require
from simulate.core.typed import checked, normalised, signature
from simulate.design.case import Case
from simulate.design.measurement import Job, Measurement
from simulate.design.standard import with_metrics
from simulate.design.sweep import Sweep
from simulate.distributions import Triangle
from simulate.methods import AdaBoost
from simulate.samples.parts import Parts
from simulate.study.grid import Grid, words_for
from simulate.study.parts import KINDS, name_of, parts_of

_DEFAULTS: Mapping[str, Callable[[], Any]] = {"distribution": Triangle, "method": AdaBoost}


@dataclass(frozen=True, eq=False)
class Setup:
    """A method with settings of its own, or a single case. Whatever is None is taken from the study.

    Parameters
    ----------
    method : a Method, a scikit-learn classifier or a function; by default AdaBoost.
    learner, loss : in place of the method's own. A classifier will do as a learner, and a function as a loss.
    distribution : for a single case.
    n, large_n, alpha, rounds, stop, replicates, seed, metrics, cost : as for `Study`.
    max_work, max_large_seconds, effort, far_n : as for `Study`.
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
    far_n: Iterable[int] | None = None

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
        return name_of(_filled(value)["method"])
    return name_of(value)


def _filled(setup: Setup) -> dict[str, Any]:
    """Its four parts as they were given, with the default for a distribution or a method that was not."""
    given = {group: getattr(setup, group) for group in KINDS}
    return given | {group: make() for group, make in _DEFAULTS.items() if given[group] is None}


@dataclass(frozen=True)
class _Entry:
    """A case before the grid. `words` label it, and `given` says which of its `names` are the user's own."""

    setup: Setup
    words: list[str]
    names: dict[str, str] = field(default_factory=dict)
    given: frozenset[str] = frozenset()
    title: str = ""

    def cases(self, grid: Grid) -> Iterator[Case]:
        setup = self.setup
        # A grid turns a function into a partial and a classifier into a recipe, which have no names.
        names = {group: name_of(part) for group in KINDS if (part := getattr(setup, group)) is not None} | self.names
        for settings, cells in grid.over(vars(setup) | _filled(setup)):
            words = [*self.words, *words_for(cells)]
            label = ", ".join(words) or f"{names['method']} on {names['distribution']}"
            chosen = {group: cells[group] for group in KINDS if group in cells}
            given = {group for group in chosen if isinstance(grid.values[group], Mapping)} | self.given - set(chosen)
            yield case_of(label, Setup(**settings), names | chosen, self.title, cells, given)


def _crossed(distributions: Any, methods: Any, base: Setup) -> Iterator[_Entry]:
    """Each method on each distribution."""
    groups = {"distribution": distributions, "method": methods}
    given = frozenset(group for group, values in groups.items() if isinstance(values, Mapping))
    filled = _filled(Setup(methods, distribution=distributions))
    distributions, methods = labelled(filled["distribution"], "distributions"), labelled(filled["method"], "methods")
    for (where, P), (how, method) in itertools.product(distributions.items(), methods.items()):
        setup = method if isinstance(method, Setup) else Setup(method)
        if setup.distribution is not None:
            raise InputError(f"methods: {how} has a distribution of its own. Put it in cases")
        words = [name for name, group in ((where, distributions), (how, methods)) if len(group) > 1]
        yield _Entry(replace(setup, distribution=P).over(base), words, {"distribution": where, "method": how}, given)


def cases_of(
    distributions: Any, methods: Any, cases: Mapping[str, Setup | Case] | None, base: Setup, grid: Grid
) -> list[Case]:
    """From the arguments of `Study`."""
    entries: list[_Entry] = []
    if not cases or distributions is not None or methods is not None:
        entries += _crossed(distributions, methods, base)
    for label, setup in (cases or {}).items():
        require(isinstance(setup, Setup | Case), "cases", "a mapping from labels to Setups", setup)
        if isinstance(setup, Setup):
            entries.append(_Entry(setup.over(base), [str(label)], title=str(label)))
    grid.require_room(len(entries))
    found = [case for entry in entries for case in entry.cases(grid)]
    found += [case for case in (cases or {}).values() if isinstance(case, Case)]  # which the command line has built
    grid.require_all_used()
    labels = [case.label for case in found]
    require(len(set(labels)) == len(labels), "cases", "labelled differently from one another", labels)
    return found


def case_of(
    label: str,
    setup: Setup,
    names: Mapping[str, str | None],
    title: str = "",
    varied: Mapping[str, Any] | None = None,
    as_given: Iterable[str] = (),
) -> Case:
    """The one place where cases are built, for YAML and Python alike.

    `names` are those of any labelled parts, and `as_given` says which of them the user chose.
    """
    given = _filled(setup)
    try:
        parts = parts_of(**given)
        sweep = Sweep(**{f.name: checked(getattr(setup, f.name), f.type, f.name) for f in fields(Sweep)})
    except BadValueError as error:
        raise InputError(str(error)) from None
    own_names: dict[str, str | None] = dict.fromkeys(KINDS)
    for group in KINDS:  # as the user gave it, or else as the method's default
        if (part := getattr(parts, group)) is not None:
            own_names[group] = name_of(part if given[group] is None else given[group])
    metrics = checked(setup.metrics, tuple[Any, ...] | None, "metrics") or ()
    return Case(
        label,
        parts,
        sweep,
        checked(setup.seed, int, "seed"),
        with_metrics(map(normalised, setup.measurements), metrics, setup.cost),
        own_names | dict(names),
        varied or {},
        tuple(job_for(job, parts) for job in setup.jobs),
        title,
        as_given=tuple(group for group in KINDS if group in as_given or inspect.isfunction(given[group])),
    )


def parts_taken(names: Iterable[str], parts: Parts, name: str) -> dict[str, Any]:
    """Those of a job's open parameters that are parts."""
    taken = {group: getattr(parts, group) for group in KINDS if group in names}
    if unused := [group for group, part in taken.items() if part is None]:
        raise InputError(f"method: this experiment's {name} needs a method that uses a {unused[0]}")
    return taken


def job_for(job: Any, parts: Parts) -> Job:
    if inspect.isclass(job) or inspect.isfunction(job) or isinstance(job, functools.partial):
        job = job(**parts_taken(set(signature(job)) - set(getattr(job, "keywords", ())), parts, name_of(job)))
    if not isinstance(job, Job):
        raise InputError(f"jobs must be Job objects, or classes or functions that make one, not {job!r:.80}")
    return normalised(job)
