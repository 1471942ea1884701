"""From the overrides of `refute` and `worst` to the arguments of their functions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simulate.adversary.families import Space
from simulate.cli.dotted import assign, keys_of
from simulate.cli.load import library_of, part, split
from simulate.cli.objects import build, call, coerce
from simulate.cli.parts import complete
from simulate.cli.sources import Library, Tree
from simulate.cli.trees import Expansion
from simulate.core.errors import InputError, suggest
from simulate.design.sweep import Sweep
from simulate.study.setups import Setup
from simulate.sweep.executors import Executor

_OF_THE_METHOD = ("method", "learner", "loss", "sweep")
_SCHEDULES = ("sweep.alpha", "sweep.rounds", "sweep.stop")


def search_arguments(verb: str, overrides: Sequence[str], config_dir: Path | None) -> dict[str, Any]:
    library = library_of(config_dir)
    given = split(overrides, library.catalogue, multirun=False)[0]
    numbers = ("seed", "tries", "n") if verb == "worst" else ("seed", "tries")
    known = [*_OF_THE_METHOD, "family", "executor", "output_dir", *numbers]
    if verb == "worst":
        known.append("baseline")
    for key in given:
        if key.partition(".")[0] not in known:
            raise InputError(f"{key} is not a key of {verb}. {suggest(key, known)}")

    def within(*groups: str) -> Tree:
        return {key: value for key, value in given.items() if key.partition(".")[0] in groups}

    arguments = {name: coerce(given[name], int, name) for name in numbers if name in given}
    arguments["method"] = _setup(library, within(*_OF_THE_METHOD))
    arguments["executor"] = _built(library, "executor", within("executor"), "local", Executor)
    arguments["output_dir"] = str(given.get("output_dir") or Path("results", verb))
    if family := within("family"):
        arguments["family"] = _built(library, "family", family, "atoms" if verb == "refute" else "patches", Space)
    if baseline := within("baseline"):
        arguments["baseline"] = _setup(library, {_as_of_the_method(key): value for key, value in baseline.items()})
    return arguments


def _as_of_the_method(key: str) -> str:
    """baseline=knn and baseline.k=3 are the baseline's method, and baseline.learner=tree is its learner."""
    rest = key.partition(".")[2]
    if rest.partition(".")[0] in _OF_THE_METHOD:
        return rest
    return key.replace("baseline", "method", 1)


def _setup(library: Library, overrides: Tree) -> Setup:
    for key in overrides:
        if key.startswith("sweep") and key not in _SCHEDULES:
            raise InputError(f"{key}: a search chooses its own sizes. {suggest(key, _SCHEDULES)}")
    if set(overrides) & set(_SCHEDULES):
        overrides = {"sweep.alpha": [], **overrides}
    tree = Expansion(library, library.defaults(), known=set()).cases(overrides, {})[0].tree
    sweep = call(Sweep, tree["sweep"], "sweep")
    method, learner, loss = (part(tree[group], group) for group in ("method", "learner", "loss"))
    return Setup(method, learner, loss, alpha=sweep.alpha, rounds=sweep.rounds, stop=sweep.stop)


def _built(library: Library, group: str, overrides: Tree, fallback: str, kind: type) -> Any:
    target = overrides.get(f"{group}._target_")
    node = complete(library, group, {"_target_": target} if target else overrides.get(group), fallback)
    for key, value in overrides.items():
        if key not in (group, f"{group}._target_") and not assign({group: node}, key, value):
            raise InputError(f"{key} is not a key. {suggest(key, keys_of({group: node}))}")
    return build(node, group, kind)
