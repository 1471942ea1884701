"""The one grid: each case at each combination of some keys' values, under any overrides.

A key is that of YAML: a component or a setting, and then the names of parameters. It applies to the cases that have it,
and is an error if none has. An override is a key with one value, which gets no column in the tables.
"""

import inspect
import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from simulate.config.assigning import assign, keys_of
from simulate.config.nodes import Tree, class_label, complete, copied, default_part, is_node, takes_loss, with_defaults
from simulate.config.parts import name_of
from simulate.config.registry import Registry
from simulate.core.arrays import as_plain
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, require, suggest
from simulate.core.paths import public_name, published
from simulate.core.words import kept_apart

MAX_CASES = 10_000
CASE_KEYS = (*PARTS, "seed", "sweep", "metrics", "cost", "measurements", "jobs")
_DEFAULT_PARTS = {"distribution": "triangle", "method": "adaboost"}


@dataclass(frozen=True)
class CaseConfig:
    """One case before its objects are built.

    Attributes
    ----------
    tree : its value for each of `CASE_KEYS`.
    words, title : what its label is made of, and the part of that which was written by hand.
    names, as_given : the names of any components, and those of them that the user chose.
    own : the components that the case itself names, and does not inherit from its experiment.
    is_strict : whether a learner or a loss that its method does not use is an error, as in Python, or is dropped.
    pinned : keys that nothing may set.
    varied : the values that the grid gave it.
    """

    tree: Tree
    words: Sequence[str] = ()
    title: str = ""
    names: Mapping[str, str] = field(default_factory=dict)
    as_given: frozenset[str] = frozenset()
    own: frozenset[str] = frozenset()
    is_strict: bool = False
    pinned: frozenset[str] = frozenset()
    varied: Mapping[str, Any] = field(default_factory=dict)

    def name_of(self, group: str) -> str | None:
        if self.tree[group] is None:
            return None
        return self.names.get(group) or name_of(self.tree[group])

    @property
    def label(self) -> str:
        return ", ".join(self.words) or f"{self.name_of('method')} on {self.name_of('distribution')}"


@dataclass
class Grid:
    """`values` has a list, or a mapping from labels, for each key. `typed` are the keys of a command line."""

    values: Mapping[str, Any]
    overrides: Mapping[str, Any] = field(default_factory=dict)
    typed: Collection[str] = ()
    registry: Registry = field(default_factory=Registry)
    _used: set[str] = field(default_factory=set)
    _trees: list[Tree] = field(default_factory=list)

    def __post_init__(self) -> None:
        is_mapping = isinstance(self.values, Mapping) and all(isinstance(key, str) for key in self.values)
        require(is_mapping, "grid", 'a mapping such as {"distribution.d": [2, 5]}', self.values)
        self._choices = {key: _choices(key, values) for key, values in self.values.items()}

    def expand(self, cases: Sequence[CaseConfig]) -> list[CaseConfig]:
        size = len(cases) * math.prod(map(len, self._choices.values()))
        if self._choices and size > MAX_CASES:
            raise InputError(
                f"{', '.join(self.values)}: the grid has {size} cases or more, above the limit of {MAX_CASES}"
            )
        return [point for case in cases for point in self._points(case)]

    def _points(self, case: CaseConfig) -> Iterator[CaseConfig]:
        """Points that differ only in keys which the case lacks make one case."""
        seen = set()
        for point in itertools.product(*self._choices.values()):
            chosen = dict(zip(self._choices, point, strict=True))
            tree, applied = self._applied(
                case, {**self.overrides, **{key: value for key, (_, value) in chosen.items()}}
            )
            self._used |= applied
            varied = {key: cell for key, (cell, _) in chosen.items() if key in applied}
            if repr(varied) not in seen:
                seen.add(repr(varied))
                self._trees.append(tree)
                yield self._labelled(case, tree, applied, varied)

    def _labelled(self, case: CaseConfig, tree: Tree, applied: set[str], varied: Mapping[str, Any]) -> CaseConfig:
        # A label must not go on naming what an override has replaced.
        replaced = {key: cell_of(value) for key, value in self.overrides.items() if key in applied}
        cells = {key: cell for key, cell in replaced.items() if case.title and key.partition(".")[0] in case.own}
        words = [str(cell) if key in PARTS else f"{key}={cell}" for key, cell in (cells | dict(varied)).items()]
        chosen = [group for group in PARTS if group in varied]
        labelled = {group for group in chosen if isinstance(self.values[group], Mapping)}
        # A parameter turns a function into a partial, and a classifier into a recipe. Neither has a name.
        objects = {group: own for group in PARTS if (own := case.tree[group]) is not None and not is_node(own)}
        names = {group: name_of(own) for group, own in objects.items()} | dict(case.names)
        names = {group: name for group, name in names.items() if group not in applied}
        names |= {group: varied[group] for group in chosen if group in labelled or not is_node(tree[group])}
        return replace(
            case,
            tree=tree,
            words=[*case.words, *filter(None, words)],
            names=names,
            as_given=case.as_given.difference(chosen) | labelled,
            varied=varied,
        )

    def _applied(self, case: CaseConfig, settings: Tree) -> tuple[Tree, set[str]]:
        """A case's tree under some settings, and the keys that applied. Components are chosen before any parameter."""
        tree = copied(case.tree)
        applied: set[str] = set()
        is_another_study = "sweep.n" in self.typed
        for group in PARTS:
            default = _DEFAULT_PARTS[group] if group in _DEFAULT_PARTS else default_part(tree["method"], group)
            if default is None and not self._declares_scale(case, tree, group):
                if not case.is_strict:
                    tree[group] = None
                continue
            is_another_study |= self._replaces(default if tree[group] is None else tree[group], group, settings)
            if default is not None or group in self.overrides:
                applied |= _choose(tree, group, settings)
            tree[group] = complete(self.registry, group, tree[group], default)
            if group == "method":  # the method inside a wrapper, or a function, decides the learner and the loss
                deciding = ("method.method", "method._partial_")
                applied |= self._assign(tree, {key: settings[key] for key in settings if key.startswith(deciding)})
        if is_another_study:  # an experiment's large sizes were chosen for its own sizes and components
            tree["sweep"]["large_n"] = []
        with_defaults(tree)
        applied |= self._assign(tree, {k: v for k, v in settings.items() if k not in (*applied, *case.pinned)})
        with_defaults(tree)
        return tree, applied

    def _declares_scale(self, case: CaseConfig, tree: Tree, group: str) -> bool:
        """Whether a function has been given a loss on purpose. A grid over the loss passes it by."""
        if group != "loss" or not takes_loss(tree["method"]):
            return False
        if any(key in ("method", "method._target_") for key in self.overrides):
            return "loss" in self.overrides
        return "loss" in case.own

    def _replaces(self, part: Any, group: str, settings: Tree) -> bool:
        if f"{group}._target_" in self.typed:
            return True
        if group not in self.typed or part is None:
            return False
        name = part if isinstance(part, str) else part.get("name", part.get("_target_", ""))
        return settings[group] not in (name, class_label(name))

    def _assign(self, tree: Tree, settings: Tree) -> set[str]:
        """Set the keys that the tree has, and return them. Shallow ones go first, and a class before its fields."""
        applied = set()
        for key in sorted(settings, key=lambda key: (key.removesuffix("._target_").count("."), key)):
            group = key.partition(".")[0]
            try:
                is_set = key not in PARTS and assign(tree, key, settings[key])
            except (TypeError, ValueError) as error:  # from the class of an object that is made again
                raise InputError(str(error) if is_node(tree.get(group)) else f"grid.{key}: {error}") from None
            if is_set:
                applied.add(key)
                if group in PARTS:
                    tree[group] = complete(self.registry, group, tree[group])
        return applied

    def require_all_used(self, excused: Collection[str] = (), others: Collection[str] = ()) -> None:
        """Every key must apply to some case. `others` are further keys that a slip may have meant."""
        for key in sorted({*self.values, *self.overrides} - self._used - set(excused)):
            group, place = key.partition(".")[0], "" if key in self.typed else "grid: "
            if group in PARTS and all(tree[group] is None or key == group for tree in self._trees):
                raise InputError(f"{place}{key}: the method uses no {group}. Leave {key} out")
            known = {*others, *(known for tree in self._trees[:100] for known in keys_of(tree))}
            siblings = {own for own in known if own.rpartition(".")[0] == key.rpartition(".")[0]}
            near = siblings or {own for own in known if own.count(".") < 2}
            raise InputError(f"{place}{key} is not a key of any case here. {suggest(key, near)}")


def _choose(tree: Tree, group: str, settings: Tree) -> set[str]:
    """Put in any component that the settings choose, without the parameters of the one before. Return their keys."""
    by_class = f"{group}._target_"
    if group in settings:
        tree[group] = copied(settings[group])
    if by_class in settings:
        tree[group] = {"_target_": settings[by_class]}
    return settings.keys() & {group, by_class}


def _choices(key: str, values: Any) -> list[tuple[Any, Any]]:
    """Each value's cell in a table, and the value."""
    require(isinstance(values, Iterable) and not isinstance(values, str), f"grid.{key}", "a list of values", values)
    if isinstance(values, Mapping):
        cells, listed = list(map(str, values)), list(values.values())
    else:
        listed = list(map(as_plain, itertools.islice(values, 10**5)))
        cells = kept_apart([name_of(own) if key in PARTS and not is_node(own) else cell_of(own) for own in listed])
    require(listed, f"grid.{key}", "a list of values", values)
    if len(set(map(str, cells))) < len(set(map(repr, listed))):
        raise InputError(f"grid.{key}: two of its values have one name. Give a mapping from your own labels")
    return list(zip(cells, listed, strict=True))


def cell_of(value: Any) -> Any:
    """A value as it appears in a table."""
    if isinstance(value, dict) and "name" in value:
        return " ".join([str(value["name"]), *(f"{k}={cell_of(v)}" for k, v in value.items() if k != "name")])
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        return public_name(value)
    if value is None or isinstance(value, int | float | str):
        return value
    if inspect.isroutine(value) or " at 0x" in str(value):
        return name_of(value)
    return published(str(value))
