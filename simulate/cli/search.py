"""From the overrides of `refute` and `worst` to their config, and from that to the arguments of their functions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simulate.adversary.families import Space
from simulate.cli.experiment import cases_of
from simulate.cli.load import registry_of, split
from simulate.cli.sources import HydraRegistry
from simulate.config.assigning import assign, keys_of
from simulate.config.cases import build_sweep
from simulate.config.nodes import Tree, complete
from simulate.config.objects import build, coerce
from simulate.config.parts import parts_of
from simulate.core.errors import InputError, suggest
from simulate.study.setups import Setup
from simulate.sweep.executors import Executor

_OF_THE_METHOD = ("method", "learner", "loss", "sweep")
_SCHEDULES = ("sweep.alpha", "sweep.rounds", "sweep.stop")


def search_config(verb: str, overrides: Sequence[str], config_dir: Path | None) -> Tree:
    registry = registry_of(config_dir)
    given = split(overrides, registry, multirun=False)[0]
    numbers = ("seed", "tries", "n") if verb == "worst" else ("seed", "tries")
    known = [*_OF_THE_METHOD, "family", "executor", "output_dir", *numbers]
    if verb == "worst":
        known.append("baseline")
    for key in given:
        if key.partition(".")[0] not in known:
            raise InputError(f"{key} is not a key of {verb}. {suggest(key, known)}")

    def within(*groups: str) -> Tree:
        return {key: value for key, value in given.items() if key.partition(".")[0] in groups}

    config = {name: given[name] for name in numbers if name in given}
    config |= _setup(registry, within(*_OF_THE_METHOD))
    config["executor"] = _node(registry, "executor", within("executor"), "local")
    config["output_dir"] = str(given.get("output_dir") or Path("results", verb))
    if family := within("family"):
        config["family"] = _node(registry, "family", family, "atoms" if verb == "refute" else "patches")
    if baseline := within("baseline"):
        config["baseline"] = _setup(registry, {_as_of_the_method(key): value for key, value in baseline.items()})
    return config


def search_arguments(config: Tree) -> dict[str, Any]:
    def as_setup(tree: Tree) -> Setup:
        parts = parts_of("triangle", tree["method"], tree["learner"], tree["loss"])
        sweep = build_sweep(tree["sweep"] | {"n": None}, "sweep.")
        return Setup(parts.method, parts.learner, parts.loss, alpha=sweep.alpha, rounds=sweep.rounds, stop=sweep.stop)

    arguments: dict[str, Any] = {
        name: coerce(config[name], int, name) for name in ("seed", "tries", "n") if name in config
    }
    arguments |= {"method": as_setup(config), "output_dir": config["output_dir"]}
    arguments["executor"] = build(config["executor"], "executor", Executor)
    if "family" in config:
        arguments["family"] = build(config["family"], "family", Space)
    if "baseline" in config:
        arguments["baseline"] = as_setup(config["baseline"])
    return arguments


def _as_of_the_method(key: str) -> str:
    """baseline=knn and baseline.k=3 are the baseline's method, and baseline.learner=tree is its learner."""
    rest = key.partition(".")[2]
    if rest.partition(".")[0] in _OF_THE_METHOD:
        return rest
    return key.replace("baseline", "method", 1)


def _setup(registry: HydraRegistry, overrides: Tree) -> Tree:
    for key in overrides:
        if key.startswith("sweep") and key not in _SCHEDULES:
            raise InputError(f"{key}: a search chooses its own sizes. {suggest(key, _SCHEDULES)}")
    if set(overrides) & set(_SCHEDULES):
        overrides = {"sweep.alpha": [], **overrides}
    tree = cases_of(registry, registry.defaults(), overrides, {})[0].tree
    schedules = {name: value for name, value in tree["sweep"].items() if f"sweep.{name}" in _SCHEDULES}
    return {group: tree[group] for group in _OF_THE_METHOD} | {"sweep": schedules}


def _node(registry: HydraRegistry, group: str, overrides: Tree, fallback: str) -> Any:
    target = overrides.get(f"{group}._target_")
    node = complete(registry, group, {"_target_": target} if target else overrides.get(group), fallback)
    for key, value in overrides.items():
        if key not in (group, f"{group}._target_") and not assign({group: node}, key, value):
            raise InputError(f"{key} is not a key. {suggest(key, keys_of({group: node}))}")
    return node
