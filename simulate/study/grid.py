"""A grid over live objects. Its keys are those of YAML: a part or a setting, and then the names of parameters.

A value is set by making a new object, so the one that the user gave stays as it was.
"""

import dataclasses
import functools
import inspect
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simulate.core.arrays import as_plain
from simulate.core.errors import InputError, require, suggest
from simulate.core.identity import has_parameters
from simulate.core.paths import public_name, published
from simulate.core.power_law import PowerLaw
from simulate.core.trust import is_built_in
from simulate.core.words import kept_apart
from simulate.design.sweep import Sweep
from simulate.outside.foreign import parameter_names, parameters_of
from simulate.outside.recipe import Recipe
from simulate.study.parts import KINDS, built_in, name_of

MAX_CASES = 10_000
_HOLDERS = ("estimator", "method", "function")
"""A parameter of what these hold counts as one of the holder's."""
_SETTINGS = {key: key for key in (*KINDS, "seed", "metrics", "cost")}
_SETTINGS |= {f"sweep.{own.name}": own.name for own in dataclasses.fields(Sweep)}


def _parameters(node: Any) -> dict[str, Any]:
    """Whatever can be set on it, each with its value or None. The steps of a pipeline are among them."""
    if isinstance(node, Recipe):
        own = dict.fromkeys(parameter_names(node.target)) | dict(node.parameters)
        return own | _steps(own)
    if has_parameters(node):
        return dict.fromkeys(parameter_names(type(node))) | parameters_of(node) | _steps(parameters_of(node))
    if inspect.isroutine(node) or isinstance(node, functools.partial):
        named = inspect.signature(node).parameters.values()
        return {p.name: p.default for p in named if p.name not in _arguments(node) and p.kind is not p.VAR_KEYWORD}
    if node is None or type(node).__module__ in ("builtins", "numpy") or inspect.isclass(node):
        return {}
    return {name: getattr(node, name) for name in inspect.signature(type(node)).parameters if hasattr(node, name)}


def _arguments(function: Any) -> list[str]:
    """Those that a study passes to it: n, or X and y."""
    names = list(inspect.signature(function).parameters)
    return ["n"] if names[:1] == ["n"] else names[:2]


def _steps(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: step for name, step, *_ in parameters.get("steps") or ()}


def _replaced(node: Any, name: str, value: Any) -> Any:
    if has_parameters(node):
        node = Recipe.of(node)
    if isinstance(node, Recipe):
        if name in (steps := _steps(node.parameters)):
            name, value = "steps", list((steps | {name: value}).items())
        return dataclasses.replace(node, parameters={**node.parameters, name: value})
    if inspect.isroutine(node) or isinstance(node, functools.partial):
        return functools.partial(node, **{name: value})
    given = _parameters(node)
    if not is_built_in(type(node)) and repr(_parameters(type(node)(**given))) != repr(given):
        raise InputError(
            f"grid: {type(node).__name__} does not keep its parameters as they were given, so it cannot be made again "
            f"with another {name}. Give the study a mapping from labels to its objects"
        )
    return type(node)(**given | {name: value})


def _paths(node: Any, depth: int = 4) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each key that names something in it, with the way there. A shorter way comes first."""
    own = _parameters(node) if depth else {}
    yield from ((name, (name,)) for name in own)
    for name, held in own.items():
        if isinstance(held, int | float) and "PowerLaw" in _annotation(node, name):  # a number may become a law
            held = PowerLaw()
        for key, path in _paths(held, depth - 1):
            yield f"{name}.{key}", (name, *path)
    steps = _steps(own)
    for name in [*reversed(steps), *(name for name in _HOLDERS if name in own)]:
        yield from ((key, (name, *path)) for key, path in _paths(own[name], depth - 1))


def _annotation(node: Any, name: str) -> str:
    own = dataclasses.fields(node) if dataclasses.is_dataclass(node) else ()
    return next((str(each.type) for each in own if each.name == name), "")


def _assigned(node: Any, path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    node = PowerLaw() if isinstance(node, int | float) else node  # a number becomes a law
    return _replaced(node, path[0], _assigned(_parameters(node)[path[0]], path[1:], value))


def cell_of(value: Any) -> Any:
    """A value as it appears in a table."""
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        return public_name(value)
    if value is None or isinstance(value, int | float | str):
        return value
    if inspect.isroutine(value) or " at 0x" in str(value):
        return name_of(value)
    return published(str(value))


def words_for(cells: Mapping[str, Any]) -> list[str]:
    """What a point of a grid adds to a case's label. A part is called by its name alone."""
    return [str(cell) if key in KINDS else f"{key}={cell}" for key, cell in cells.items()]


def _choices(key: str, values: Any) -> list[tuple[Any, Any]]:
    """Each value's cell, and the value."""
    require(isinstance(values, Iterable) and not isinstance(values, str), f"grid.{key}", "a list of values", values)
    if isinstance(values, Mapping):
        cells, listed = list(map(str, values)), list(values.values())
    else:
        listed = list(map(as_plain, itertools.islice(values, 10**5)))
        cells = kept_apart([_cell_for(key, value) for value in listed])
    require(listed, f"grid.{key}", "a list of values", values)
    if len(set(map(str, cells))) < len(set(map(repr, listed))):
        raise InputError(f"grid.{key}: two of its values have one name. Give a mapping from your own labels")
    if any(isinstance(value, Mapping) and {"scale", "exponent"} & set(value) for value in listed):
        raise InputError(f"grid.{key}: in Python a power law is PowerLaw(scale=…, exponent=…), and not a mapping")
    if key in KINDS:
        listed = [built_in(key, value) if isinstance(value, str) else value for value in listed]
    return list(zip(cells, listed, strict=True))


def _cell_for(key: str, value: Any) -> Any:
    if key in KINDS and not isinstance(value, str):
        return name_of(value)
    return cell_of(value)


@dataclass
class Grid:
    """It keeps track of which keys found something to set."""

    values: Mapping[str, Any]
    _used: set[str] = field(default_factory=set)
    _known: set[str] = field(default_factory=lambda: set(_SETTINGS))

    def __post_init__(self) -> None:
        is_mapping = isinstance(self.values, Mapping) and all(isinstance(key, str) for key in self.values)
        require(is_mapping, "grid", 'a mapping such as {"distribution.d": [2, 5]}', self.values)
        self._choices = {key: _choices(key, values) for key, values in self.values.items()}

    def require_room(self, cases: int) -> None:
        size = cases * math.prod(map(len, self._choices.values()))
        if self._choices and size > MAX_CASES:
            raise InputError(f"{', '.join(self.values)}: the grid has {size} cases, above the limit of {MAX_CASES}")

    def over(self, settings: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """For one case's settings: those at each point of the grid, and the cells of the keys that applied."""
        seen = set()
        for point in itertools.product(*self._choices.values()):
            own, chosen = dict(settings), dict(zip(self._choices, point, strict=True))
            order = sorted(chosen, key=lambda key: (key.partition(".")[0] != "method", key.count(".")))
            applied = {key for key in order if self._set(own, key, chosen[key][1])}
            self._used |= applied
            cells = {key: cell for key, (cell, _) in chosen.items() if key in applied}
            if repr(cells) not in seen:
                seen.add(repr(cells))
                yield own, cells

    def _set(self, settings: dict[str, Any], key: str, value: Any) -> bool:
        group, _, rest = key.replace("__", ".").partition(".")
        part = settings.get(group)
        if group in ("learner", "loss"):
            default = getattr(settings["method"], f"default_{group}", None)
            if default is None and (part is None or not rest):  # a function's loss says what its score means
                return False
            if part is None:
                part = default
        if key in _SETTINGS:
            settings[_SETTINGS[key]] = value
            return True
        paths = dict(reversed(list(_paths(part)))) if group in KINDS else {}
        self._known |= {f"{group}.{name}" for name in paths}
        if rest not in paths and has_parameters(part):  # in YAML a classifier stands under that name
            rest = rest.removeprefix("estimator.")
        if rest in paths:
            try:
                settings[group] = _assigned(part, paths[rest], value)
            except (TypeError, ValueError) as error:
                raise InputError(f"grid.{key}: {error}") from None
        return rest in paths

    def require_all_used(self) -> None:
        for key in (key for key in self.values if key not in self._used):
            group = key.partition(".")[0]
            if group in ("learner", "loss") and not any(known.startswith(f"{group}.") for known in self._known):
                raise InputError(f"grid.{key}: no method here has a {group} with that to set")
            near = [known for known in self._known if known.startswith(f"{group}.")] or self._known
            raise InputError(f"grid: {key} is not a key of any case here. {suggest(key, sorted(near))}")
