"""One resolved tree for each case: the experiment's settings, the case's own, then the grid and the overrides."""

import inspect
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from simulate.cli.dotted import assign, keys_of, require_keys
from simulate.cli.objects import coerce, defaults
from simulate.cli.parts import class_label, complete, label_of, own_part
from simulate.cli.sources import Library, Tree, merged, resolved
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, require, suggest
from simulate.core.typed import locate
from simulate.core.words import kept_apart
from simulate.study.grid import MAX_CASES, cell_of, words_for

CASE_KEYS = (*PARTS, "seed", "sweep", "metrics", "cost", "measurements", "jobs")
_OF_THE_METHOD = ("learner", "loss")

_DEFAULT_PARTS = {"distribution": "triangle", "method": "adaboost"}


@dataclass(frozen=True)
class CaseTree:
    label: str
    tree: Tree
    varied: Mapping[str, Any]
    title: str


@dataclass
class Expansion:
    """Expands an experiment into cases, and keeps track of which overrides found a key to set."""

    library: Library
    root: Tree
    known: set[str]
    used: set[str] = field(default_factory=set)

    def cases(self, fixed: Tree, swept: Mapping[str, list[Any]]) -> list[CaseTree]:
        """The experiment's cases under the overrides, or those of them that `cases=[…]` selects by label."""
        fixed, entries = dict(fixed), self._entries()
        chosen = fixed.pop("cases", None)
        if chosen is None:
            return self._expanded(entries, fixed, swept)
        require(chosen != [], "cases", "a list of labels", chosen)
        labels = set(map(str, chosen)) if isinstance(chosen, list) else {str(chosen)}
        if labels <= set(entries):
            return self._expanded({label: entries[label] for label in entries if label in labels}, fixed, swept)
        cases = self._expanded(entries, fixed, swept)  # a label may also name one point of a grid
        for label in labels - {case.label for case in cases}:
            raise InputError(f"cases: there is no case {label}. {suggest(label, (case.label for case in cases))}")
        return [case for case in cases if case.label in labels]

    def _entries(self) -> dict[str, Tree]:
        listed = self.root["cases"] or {"": {}}
        if not isinstance(listed, dict):
            raise InputError("cases must map each case's label to its settings")
        entries = {str(label): coerce(entry or {}, dict, f"cases.{label}") for label, entry in listed.items()}
        for label, entry in entries.items():
            require_keys(entry, CASE_KEYS, f"cases.{label}.")
        return entries

    def _expanded(self, entries: Mapping[str, Tree], fixed: Tree, swept: Mapping[str, list[Any]]) -> list[CaseTree]:
        """Each entry at each point of the grid. Points that differ only in keys which it lacks make one case."""
        own_grid = self._own_grid({*fixed, *swept})
        grid = {**own_grid, **swept}
        for key, values in grid.items():
            require(values, f"grid.{key}", "a list of values", values)
        if (size := len(entries) * math.prod(map(len, grid.values()))) > MAX_CASES:
            raise InputError(f"{', '.join(grid)}: the grid has {size} cases or more, above the limit of {MAX_CASES}")
        choices = [list(zip(values, kept_apart(list(map(_cell, values))), strict=True)) for values in grid.values()]
        cases: dict[str, CaseTree] = {}
        for (title, entry), pairs in itertools.product(entries.items(), itertools.product(*choices)):
            point = {key: value for key, (value, _) in zip(grid, pairs, strict=True)}
            tree, applied = self._tree(entry, fixed | point, {*fixed, *swept})
            varied = {key: cell for key, (_, cell) in zip(grid, pairs, strict=True) if key in applied}
            # A label must not go on naming what an override has replaced.
            replaced = [key for key in fixed if key in applied and key.partition(".")[0] in set(entry) & set(PARTS)]
            label = _label(title, tree, {key: _cell(fixed[key]) for key in replaced} | varied)
            cases.setdefault(label, CaseTree(label, resolved(tree), varied, title))
        # Choosing a method can leave the experiment's own grid on a learner or a loss with nothing to vary.
        excused = {key for key in own_grid if "method" in fixed and key.partition(".")[0] in _OF_THE_METHOD}
        self._require_used({*fixed, *grid} - excused)
        return list(cases.values())

    def _own_grid(self, typed: set[str]) -> dict[str, list[Any]]:
        """The experiment's, without the keys that are overridden and the parameters of any part that is replaced."""
        chosen = {key.removesuffix("._target_") for key in typed}
        grid = coerce(self.root["grid"] or {}, dict[str, list[Any]], "grid")
        return {key: values for key, values in grid.items() if chosen.isdisjoint([key, key.partition(".")[0]])}

    def _require_used(self, keys: set[str]) -> None:
        """Every key must apply to some case."""
        for key in sorted(keys - self.used):
            if key in PARTS:
                raise InputError(f"{key}: the method uses no {key}. Leave {key} out")
            siblings = {known for known in self.known if known.rpartition(".")[0] == key.rpartition(".")[0]}
            shallow = {known for known in self.known if known.count(".") < 2}
            raise InputError(f"{key} is not a key of any case here. {suggest(key, siblings or shallow)}")

    def _tree(self, entry: Tree, overrides: Tree, typed: set[str]) -> tuple[Tree, set[str]]:
        """A case's tree, and the keys that applied to it. `typed` holds those that are the user's own overrides."""
        tree = {key: merged({}, self.root[key]) for key in CASE_KEYS}
        tree |= {key: merged(self.root[key], value) for key, value in entry.items()}
        applied: set[str] = set()
        is_other = "sweep.n" in typed
        for group in PARTS:
            fallback = self._fallback(tree, group)
            if fallback is None:  # the method uses no such part
                tree[group] = None
                continue
            if isinstance(self.root[group], str) and isinstance(entry.get(group), dict):
                tree[group] = merged({"name": self.root[group]}, entry[group])
            is_other |= f"{group}._target_" in typed
            is_other |= group in typed and overrides[group] not in _names_of(tree[group] or fallback)
            applied |= _choose(tree, group, overrides)
            tree[group] = complete(self.library, group, tree[group], fallback)
            if group == "method":  # the method inside a wrapper decides the learner and the loss
                applied |= self._assign(tree, {k: v for k, v in overrides.items() if k.startswith("method.method")})
        _fill_sections(tree)
        if is_other:  # the experiment's large sizes were chosen for its own sizes and parts
            tree["sweep"]["large_n"] = []
        skipped = set(applied)
        if entry.get("sweep", {}).get("n", ()) is None:  # a case that only lends its parts to jobs stays one
            skipped |= {"sweep.n", "sweep.large_n"}
        applied |= self._assign(tree, {key: value for key, value in overrides.items() if key not in skipped})
        _fill_sections(tree)
        self.used |= applied
        self.known |= set(keys_of(tree))
        return tree, applied

    def _fallback(self, tree: Tree, group: str) -> Any:
        """The part that a case has unless it names one."""
        if group in _OF_THE_METHOD:
            return own_part(tree["method"], group)
        return _DEFAULT_PARTS[group]

    def _assign(self, tree: Tree, overrides: Tree) -> set[str]:
        """Set the keys that the tree has, and return them. Shallow ones go first, and a class before its fields."""
        applied = set()
        for key in sorted(overrides, key=lambda key: (key.removesuffix("._target_").count("."), key)):
            group = key.partition(".")[0]
            if key not in PARTS and assign(tree, key, overrides[key]):
                applied.add(key)
                if group in PARTS:
                    tree[group] = complete(self.library, group, tree[group])
        return applied


def _choose(tree: Tree, group: str, overrides: Tree) -> set[str]:
    """Put in any part that the overrides choose, without the experiment's parameters for it. Return their keys."""
    by_class = f"{group}._target_"
    if group in overrides:
        tree[group] = overrides[group]
    if by_class in overrides:
        tree[group] = {"_target_": overrides[by_class]}
    return overrides.keys() & {group, by_class}


def _names_of(spec: Any) -> tuple[str, str]:
    """The words by which an override would choose this same part."""
    name = spec if isinstance(spec, str) else spec.get("name", spec.get("_target_", ""))
    return name, class_label(name)


def _label(title: str, tree: Tree, cells: Mapping[str, Any]) -> str:
    words = [*filter(None, [title]), *filter(None, words_for(cells))]
    return ", ".join(words) or f"{label_of(tree['method'])} on {label_of(tree['distribution'])}"


def _fill_sections(tree: Tree) -> None:
    for section in ("measurements", "jobs"):
        for name, node in coerce(tree[section], dict, section).items():
            tree[section][name] = _with_defaults(node, f"{section}.{name}")


def _with_defaults(node: Any, key: str) -> Tree | None:
    if node is None:
        return None
    if isinstance(node, str):
        node = {"_target_": node}
    if not isinstance(node, dict) or "_target_" not in node:
        raise InputError(f"{key} needs a _target_, the class to build")
    target = locate(node["_target_"], f"{key}._target_")
    if not inspect.isclass(target):
        return {"_target_": node["_target_"]} | node
    own = {name: value for name, value in defaults(target).items() if name not in PARTS}
    return {"_target_": node["_target_"]} | own | node


def _cell(value: Any) -> Any:
    """A grid's value as it appears in a table."""
    if isinstance(value, dict) and "name" in value:
        return " ".join([str(value["name"]), *(f"{k}={_cell(v)}" for k, v in value.items() if k != "name")])
    return cell_of(value)
