"""One resolved tree for each case: the experiment's settings, the case's own, then the grid and the overrides."""

import dataclasses
import inspect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from simulate.cli.objects import HYDRA_KEYS, LABEL, MISSING, as_node, coerce, defaults, is_estimator, parameters
from simulate.cli.sources import Library, Tree, merged, resolved
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, require, suggest
from simulate.core.power_law import PowerLaw
from simulate.core.typed import locate
from simulate.core.words import kept_apart
from simulate.outside.foreign import lists_its_keywords, parameter_names
from simulate.study.grid import MAX_CASES, cell_of
from simulate.study.parts import KINDS, snake_case

CASE_KEYS = (*PARTS, "seed", "sweep", "metrics", "cost", "measurements", "jobs")
_DEFAULT_PARTS = {"distribution": "triangle", "method": "adaboost"}


@dataclass(frozen=True)
class CaseTree:
    label: str
    tree: Tree
    varied: Mapping[str, Any]
    title: str


def assign(node: Any, key: str, value: Any, is_open: bool = False) -> bool:
    """Set a dotted key if the tree has it, and say whether it had."""
    head, _, rest = key.partition(".")
    if not isinstance(node, dict) or (key == "name" and LABEL not in node):  # a part's name only labels it
        return False
    target = node.get("_target_")
    is_open = is_open or is_estimator(_target_of(node))
    if head not in node and _is_parameter(node.get("estimator"), head):
        return assign(node["estimator"], key, value)
    if is_open and _is_ignored(node, head):
        return False
    if head == "_target_" and not rest:
        node.clear()
    elif head not in node and not is_open and not (target and head in HYDRA_KEYS):
        return False
    if not rest:
        node[head] = merged(node.get(head), value)
        return True
    if node.get(head) is None and (is_open or rest == "_target_"):
        node[head] = {}
    if rest in ("scale", "exponent", "log_exponent") and isinstance(node[head], int | float):  # a number becomes a law
        node[head] = dataclasses.asdict(PowerLaw())
    return assign(node[head], rest, value, is_open or head in ("options", "estimator", "marginal"))


def _target_of(node: Any) -> Any:
    """The class or function that a node names, or None if it names none yet."""
    if not isinstance(node, dict) or node.get("_target_") in (None, MISSING):
        return None
    return locate(node["_target_"], "_target_")


def _is_parameter(estimator: Any, name: str) -> bool:
    """Of the classifier that a method holds."""
    kind = _target_of(estimator)
    return kind is not None and (name in estimator or name in parameter_names(kind))


def _is_ignored(node: Tree, name: str) -> bool:
    """Whether a classifier would take this keyword, and do nothing with it."""
    if name in (*node, *HYDRA_KEYS):
        return False
    kind = _target_of(node)
    return lists_its_keywords(kind) and name not in parameter_names(kind)


def require_keys(tree: Tree, known: Sequence[str], place: str) -> None:
    for key, value in tree.items():
        if key not in known:
            raise InputError(f"{place}{key} is not a key. {suggest(str(key), known)}")
        if key in ("sweep", "measurements", "jobs", "limits", "settle", "figures") and not isinstance(value, dict):
            raise InputError(f"{place}{key} must hold keys of its own, not {value!r}")


def keys_of(node: Any, prefix: str = "") -> Iterator[str]:
    if not isinstance(node, dict):
        return
    for key, value in node.items():
        if key not in ("name", "_target_", LABEL) and not (value is None and key in PARTS):
            yield f"{prefix}{key}"
            yield from keys_of(value, f"{prefix}{key}.")
    if is_estimator(kind := _target_of(node)):
        yield from (f"{prefix}{name}" for name in parameter_names(kind))


def complete(library: Library, group: str, spec: Any, fallback: Any = None) -> Tree:
    """A part's node, with its name, its `_target_` and every parameter. `spec` is a name, a node or parameters."""
    if isinstance(spec, str):
        spec = {"name": spec}
    if not isinstance(spec, dict | None):
        raise InputError(f"{group} must be a name, not {spec!r}. {suggest('', library.catalogue.options(group))}")
    if not {"name", "_target_"} & set(spec or {}):
        if fallback is None:
            raise InputError(f"{group} has no value. {suggest('', library.catalogue.options(group))}")
        spec = merged(complete(library, group, fallback), spec or {})
    assert spec is not None
    if "_target_" not in spec:
        option, name = library.option(group, spec["name"]), spec["name"]
        if not {"name", "_target_"} & set(option) or (option.get("name") == name and "_target_" not in option):
            raise InputError(f"{group}/{name}.yaml needs a _target_, the class to build")
        base = complete(library, group, option)
        spec = merged(base, {k: v for k, v in spec.items() if k != "name"}) | {LABEL if LABEL in base else "name": name}
    target = locate(spec["_target_"], f"{group}._target_")
    label = snake_case(spec["_target_"].rpartition(".")[2])
    node = {LABEL if "name" in parameters(target) else "name": label, "_target_": spec["_target_"]}
    node |= ({} if is_estimator(target) else defaults(target)) | spec
    for name, parameter in parameters(target).items():
        for nested in ("distribution", "method"):
            if parameter.annotation is KINDS[nested] and node[name] != MISSING:
                node[name] = complete(library, nested, node[name])
    return node


def label_of(node: Tree) -> str:
    """A class's own field `name` labels it too, where it holds text."""
    name = node.get("name")
    is_chosen = node.get(LABEL) not in (None, snake_case(node["_target_"].rpartition(".")[2]))
    if isinstance(name, str) and name != MISSING and not is_chosen:
        return name
    return str(node[LABEL])


def _own_part(method: Tree, group: str) -> Tree | None:
    """The node of a method's default learner or loss; None if it uses no such part."""
    if isinstance(method.get("method"), dict):  # it wraps another
        return _own_part(method["method"], group)
    part = getattr(locate(method["_target_"], "method._target_"), f"default_{group}", None)
    if not isinstance(part, KINDS[group]):  # it has none, or only an object of it knows which
        return None
    if dataclasses.is_dataclass(part):
        values = {f.name: as_node(getattr(part, f.name)) for f in dataclasses.fields(part)}
    else:
        values = {}
    module = type(part).__module__
    return {
        "_target_": f"{module.rpartition('.')[0] if module.startswith('simulate.') else module}.{type(part).__name__}",
        **values,
    }


@dataclass
class Expansion:
    """Expands an experiment into cases, and keeps track of which overrides found a key to set."""

    library: Library
    root: Tree
    known: set[str]
    used: set[str] = field(default_factory=set)

    def cases(self, fixed: Tree, swept: Mapping[str, list[Any]]) -> list[CaseTree]:
        """The experiment's cases under the overrides, or those of them that `cases=[…]` selects by label."""
        fixed = dict(fixed)
        chosen = fixed.pop("cases", None)
        if chosen is None:
            labels = []
        else:
            labels = [str(label) for label in (chosen if isinstance(chosen, list) else [chosen])]
        require(labels or chosen is None, "cases", "a list of labels", labels)
        entries = self._entries()
        if labels and set(labels) <= set(entries):
            return self._expanded({label: entries[label] for label in entries if label in labels}, fixed, swept)
        cases = self._expanded(entries, fixed, swept)
        for label in set(labels) - {case.label for case in cases}:
            raise InputError(f"cases: there is no case {label}. {suggest(label, (case.label for case in cases))}")
        return [case for case in cases if not labels or case.label in labels]

    def _entries(self) -> dict[str, Tree]:
        listed = self.root["cases"] or {"": {}}
        if not isinstance(listed, dict):
            raise InputError("cases must map each case's label to its settings")
        entries = {str(label): coerce(entry or {}, dict, f"cases.{label}") for label, entry in listed.items()}
        for label, entry in entries.items():
            require_keys(entry, CASE_KEYS, f"cases.{label}.")
        return entries

    def _expanded(self, entries: Mapping[str, Tree], fixed: Tree, swept: Mapping[str, list[Any]]) -> list[CaseTree]:
        """Every key must apply to some case."""
        # An override of a key replaces the grid on it, and choosing a part drops the grid on its parameters.
        chosen = {key.removesuffix("._target_") for key in (*fixed, *swept)}
        grid = coerce(self.root["grid"] or {}, dict[str, list[Any]], "grid")
        grid = {key: values for key, values in grid.items() if not {key, key.partition(".")[0]} & chosen}
        optional = set(grid)
        grid |= swept
        for key, values in grid.items():
            require(values, f"grid.{key}", "a list of values", values)
        if (size := len(entries) * math.prod(map(len, grid.values()))) > MAX_CASES:
            raise InputError(f"{', '.join(grid)}: the grid has {size} cases or more, above the limit of {MAX_CASES}")
        cases: dict[str, CaseTree] = {}
        choices = [list(zip(values, kept_apart(list(map(_cell, values))), strict=True)) for values in grid.values()]
        for (label, entry), pairs in itertools.product(entries.items(), itertools.product(*choices)):
            point = {key: value for key, (value, _) in zip(grid, pairs, strict=True)}
            tree, applied = self._tree(entry, fixed | point, {*fixed, *swept})
            varied = {key: cell for key, (_, cell) in zip(grid, pairs, strict=True) if key in applied}
            # A label must not go on naming what an override has replaced.
            changed = {
                k: _cell(v) for k, v in fixed.items() if k in applied and k.partition(".")[0] in set(entry) & set(PARTS)
            }
            words = [str(v) if k in PARTS else f"{k}={v}" for k, v in (changed | varied).items()]
            if set(PARTS) & set(varied):
                plain = []
            else:
                plain = [label_of(tree["method"]), "on", label_of(tree["distribution"])]
            name = ", ".join(filter(None, [label or ("" if words else " ".join(plain)), *words]))
            cases.setdefault(name, CaseTree(name, resolved(tree), varied, label))
        # Choosing a method can leave the experiment's own grid on a learner or a loss with nothing to vary.
        excused = {key for key in optional if "method" in fixed and key.partition(".")[0] in ("learner", "loss")}
        for key in sorted({*fixed, *grid} - self.used - excused):
            if key in PARTS:
                raise InputError(f"{key}: the method uses no {key}. Leave {key} out")
            near = {k for k in self.known if k.rpartition(".")[0] == key.rpartition(".")[0]}
            raise InputError(
                f"{key} is not a key of any case here. "
                f"{suggest(key, near or (k for k in self.known if k.count('.') < 2))}"
            )
        return list(cases.values())

    def _tree(self, entry: Tree, overrides: Tree, typed: set[str]) -> tuple[Tree, set[str]]:
        """A case's tree, and the keys that applied to it. `typed` holds those that are the user's own overrides."""
        root = self.root
        tree = {key: merged(root[key], entry[key]) if key in entry else merged({}, root[key]) for key in CASE_KEYS}
        applied = set()
        is_other = "sweep.n" in typed
        for group in PARTS:
            if group in ("learner", "loss"):
                fallback = _own_part(tree["method"], group)
            else:
                fallback = root[group]
            if fallback is None and group in ("learner", "loss"):
                tree[group] = None
                continue
            if isinstance(root[group], str) and isinstance(entry.get(group), dict):
                tree[group] = merged({"name": root[group]}, entry[group])
            own: Any = tree[group] or _DEFAULT_PARTS.get(group, fallback)
            if not isinstance(own, str):
                own = own.get("name", own.get("_target_", ""))
            is_other |= f"{group}._target_" in typed
            is_other |= group in typed and overrides[group] not in (own, snake_case(own.rpartition(".")[2]))
            for key, spec in (
                (group, overrides.get(group)),
                (f"{group}._target_", {"_target_": overrides.get(f"{group}._target_")}),
            ):
                if key in overrides:  # choosing a part drops the experiment's parameters for it
                    tree[group] = spec
                    applied.add(key)
            tree[group] = complete(self.library, group, tree[group], _DEFAULT_PARTS.get(group, fallback))
            if group == "method":  # the method inside a wrapper decides the learner and the loss
                applied |= self._assigned(tree, {k: v for k, v in overrides.items() if k.startswith("method.method")})
        _fill_sections(tree)
        if is_other:  # the experiment's large sizes were chosen for its own sizes and parts
            tree["sweep"]["large_n"] = []
        if entry.get("sweep", {}).get("n", ()) is None:  # a case that only lends its parts to jobs stays one
            overrides = {key: value for key, value in overrides.items() if key not in ("sweep.n", "sweep.large_n")}
        applied |= self._assigned(tree, {key: value for key, value in overrides.items() if key not in applied})
        _fill_sections(tree)
        self.used |= applied
        self.known |= set(keys_of(tree))
        return tree, applied

    def _assigned(self, tree: Tree, overrides: Tree) -> set[str]:
        """Set the keys that the tree has, and return them. Shallow ones go first, and a class before its fields."""
        applied = set()
        for key in sorted(overrides, key=lambda key: (key.removesuffix("._target_").count("."), key)):
            group = key.partition(".")[0]
            if key not in PARTS and assign(tree, key, overrides[key]):
                applied.add(key)
                if group in PARTS:
                    tree[group] = complete(self.library, group, tree[group])
        return applied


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
    if inspect.isclass(target):
        own = {name: value for name, value in defaults(target).items() if name not in PARTS}
    else:
        own = {}
    return {"_target_": node["_target_"]} | own | node


def _cell(value: Any) -> Any:
    """A grid's value as it appears in a table."""
    if isinstance(value, dict) and "name" in value:
        return " ".join([str(value["name"]), *(f"{k}={_cell(v)}" for k, v in value.items() if k != "name")])
    return cell_of(value)
