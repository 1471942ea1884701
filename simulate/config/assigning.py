"""The dotted keys of a config's tree: setting one, listing them, and refusing any that it lacks."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from simulate.adapters.foreign import lists_its_keywords, parameter_names
from simulate.config.nodes import Tree, merged
from simulate.config.objects import HYDRA_KEYS, LABEL, MISSING, is_estimator
from simulate.config.parameters import parameter_paths, with_parameter
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, suggest
from simulate.core.power_law import PowerLaw
from simulate.core.typed import locate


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
    if _is_object(node.get(head)):
        changed = with_parameter(node[head], rest, value)
        node[head] = node[head] if changed is None else changed
        return changed is not None
    if node.get(head) is None and (is_open or rest == "_target_"):
        node[head] = {}
    if rest in ("scale", "exponent", "log_exponent") and isinstance(
        node[head], int | float
    ):  # a number becomes a power law
        node[head] = dataclasses.asdict(PowerLaw())
    return assign(node[head], rest, value, is_open or head in ("options", "estimator", "marginal"))


def _is_object(value: object) -> bool:
    return not isinstance(value, dict | list | str | int | float | None)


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
    if _is_object(node):
        yield from (prefix + key for key in parameter_paths(node))
    if not isinstance(node, dict):
        return
    for key, value in node.items():
        if key not in ("name", "_target_", LABEL) and not (value is None and key in PARTS):
            yield f"{prefix}{key}"
            yield from keys_of(value, f"{prefix}{key}.")
    if is_estimator(kind := _target_of(node)):
        yield from (f"{prefix}{name}" for name in parameter_names(kind))
