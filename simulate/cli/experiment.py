"""The cases of an experiment's YAML, under the overrides of a command line."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from simulate.cli.sources import resolved
from simulate.config.assigning import require_keys
from simulate.config.grid import CASE_KEYS, CaseConfig, Grid
from simulate.config.nodes import Tree, merged
from simulate.config.objects import coerce
from simulate.config.registry import Registry
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, require, suggest


def cases_of(
    registry: Registry, root: Tree, fixed: Tree, swept: Mapping[str, list[Any]], other_keys: Collection[str] = ()
) -> list[CaseConfig]:
    """All of them, or those that `cases=[…]` selects by label. A label may also name one point of a grid."""
    fixed, listed = dict(fixed), _listed(root)
    labels = _labels(fixed.pop("cases", None))
    if labels and labels <= set(listed):
        listed, labels = {label: case for label, case in listed.items() if label in labels}, set()
    typed = {*fixed, *swept}
    own_grid = _own_grid(root, typed)
    grid = Grid({**own_grid, **swept}, fixed, typed, registry)
    cases = grid.expand(list(listed.values()))
    # Choosing a method can leave the experiment's own grid on a learner or a loss with nothing to vary.
    excused = [key for key in own_grid if "method" in fixed and key.partition(".")[0] in ("learner", "loss")]
    grid.require_all_used(excused, other_keys)
    for label in labels - {case.label for case in cases}:
        raise InputError(f"cases: there is no case {label}. {suggest(label, (case.label for case in cases))}")
    chosen = [case for case in cases if case.label in labels or not labels]
    return [replace(case, tree=_checked(resolved(case.tree))) for case in chosen]


def _checked(tree: Tree) -> Tree:
    require_keys(tree, CASE_KEYS, "")
    return tree


def _labels(chosen: Any) -> set[str]:
    if chosen is None:
        return set()
    require(chosen != [], "cases", "a list of labels", chosen)
    return set(map(str, chosen)) if isinstance(chosen, list) else {str(chosen)}


def _listed(root: Tree) -> dict[str, CaseConfig]:
    entries = root["cases"] or {"": {}}
    if not isinstance(entries, dict):
        raise InputError("cases must map each case's label to its settings")
    return {str(label): _case(root, str(label), entry or {}) for label, entry in entries.items()}


def _case(root: Tree, title: str, entry: Any) -> CaseConfig:
    """The case's own settings over the experiment's."""
    entry = coerce(entry, dict, f"cases.{title}")
    require_keys(entry, CASE_KEYS, f"cases.{title}.")
    tree = {key: merged(root[key], entry[key]) if key in entry else root[key] for key in CASE_KEYS}
    for group in PARTS:
        if isinstance(root[group], str) and isinstance(entry.get(group), dict):
            tree[group] = merged({"name": root[group]}, entry[group])
    own = frozenset(group for group in PARTS if (entry if title else root).get(group) is not None)
    has_only_jobs = entry.get("sweep", {}).get("n", ()) is None
    pinned = frozenset({"sweep.n", "sweep.large_n"} if has_only_jobs else ())
    return CaseConfig(tree, list(filter(None, [title])), title, own=own, pinned=pinned)


def _own_grid(root: Tree, typed: set[str]) -> dict[str, Any]:
    """The experiment's, without the keys that are overridden and the parameters of any component that is replaced."""
    chosen = {key.removesuffix("._target_") for key in typed}
    grid = coerce(root["grid"] or {}, dict[str, list[Any] | dict[Any, Any]], "grid")
    return {key: values for key, values in grid.items() if chosen.isdisjoint([key, key.partition(".")[0]])}
