"""From YAML and overrides to a `Study`, checked before any work starts."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from simulate.cli.experiment import cases_of
from simulate.cli.sources import HydraRegistry, parse_override, resolved
from simulate.config.assigning import assign, keys_of, require_keys
from simulate.config.grid import CASE_KEYS, CaseConfig
from simulate.config.nodes import Tree, complete
from simulate.config.objects import call, coerce
from simulate.config.registry import GROUPS, Registry
from simulate.core.errors import InputError, require, suggest
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.sweep import DEFAULT_ALPHA
from simulate.report.options import Figures
from simulate.study.idle import has_rounds, require_a_use_for_schedules
from simulate.study.options import Invocation, Settle
from simulate.study.study import Study
from simulate.sweep.executors import Executor


@dataclass(frozen=True)
class Settings:
    """The keys that belong to the study as a whole. Each is an argument of `Study`."""

    title: str | int | float | None
    output_dir: str | int | None
    executor: Executor
    shard: Any
    limits: Limits
    settle: Settle
    verify: bool
    references: bool | Literal["limits"]
    baseline: dict[str, Any] | None
    target: Any
    figures: Figures
    findings: str | None
    standard_figures: bool


STUDY_KEYS = {field.name: field.type for field in fields(Settings)}
_MAPPINGS = ("baseline", "figures.labels", "figures.colors")
"""Their keys are users' own, and may hold dots."""


def registry_of(config_dir: str | Path | None) -> HydraRegistry:
    registry = HydraRegistry(None if config_dir is None else Path(config_dir))
    for folder in filter(None, [Path.cwd(), config_dir]):  # where a user's own modules are
        if str(Path(folder).resolve()) not in sys.path:
            sys.path.append(str(Path(folder).resolve()))
    return registry


def load(overrides: Sequence[str], *, multirun: bool = False, config_dir: str | Path | None = None) -> Study:
    """The study that some overrides describe; one of them must be `experiment=NAME`."""
    registry = registry_of(config_dir)
    fixed, swept = split(overrides, registry, multirun)
    if "experiment" not in fixed:
        choices = suggest("", registry.options("experiment"))
        raise InputError(f"experiment has no value: add experiment=NAME. {choices}")
    name = fixed.pop("experiment")
    root = registry.option("experiment", name)
    require_keys(root, (*CASE_KEYS, *STUDY_KEYS, "cases", "grid"), f"experiment={name}: ")
    settings = _settings(registry, root, {k: fixed.pop(k) for k in list(fixed) if k.partition(".")[0] in STUDY_KEYS})
    configs = cases_of(registry, root, fixed, swept, other_keys={*STUDY_KEYS, "cases"})
    whole = resolved(configs[0].tree | settings | {"experiment": name})
    settings = {key: whole[key] for key in settings}
    if settings["output_dir"] is None:
        settings["output_dir"] = Path("results", name)
    settings["output_dir"] = str(settings["output_dir"])
    require(settings["output_dir"], "output_dir", "a folder", "")
    options = {key: coerce(settings[key], hint, key) for key, hint in STUDY_KEYS.items()}
    is_asked = any(re.match(r"\+*settle\b", text) for text in overrides)
    if not is_asked and (options["shard"] is not None or not options["executor"].waits):
        options["settle"] = Settle()  # an experiment's own wish must not keep it off a cluster
    shown = configs[0].tree
    if len(configs) > 1 or root["cases"]:
        shown = {"cases": {case.label: case.tree for case in configs}}
    invocation = Invocation(name, _arguments(overrides, config_dir, is_multirun=bool(swept)), settings | shown)
    options |= {"title": settings["title"] or name, "invocation": invocation}
    study = Study(cases={case.label: case for case in configs}, **options)
    _check_schedules(study.cases, configs, {*fixed, *swept})
    return study


def _arguments(overrides: Sequence[str], config_dir: str | Path | None, *, is_multirun: bool) -> list[str]:
    """Those of a command that gives the whole study again, and so has no shard."""
    flags = []
    if is_multirun:
        flags.append("-m")
    if config_dir is not None:
        flags += ["--config-dir", str(config_dir)]
    return [*flags, *(text for text in overrides if not re.match(r"\+*shard=", text))]


def _check_schedules(cases: Sequence[Case], configs: Sequence[CaseConfig], typed: set[str]) -> None:
    """An experiment's schedules were chosen for its own methods. If those are replaced, the saved config drops them."""
    is_replaced = any(key == "cases" or key.partition(".")[0] == "method" for key in typed)
    require_a_use_for_schedules(
        cases, [key for key in ("alpha", "rounds") if f"sweep.{key}" in typed or not is_replaced]
    )
    if has_rounds(cases):
        return
    for own in configs:
        own.tree["sweep"] |= {"alpha": list(DEFAULT_ALPHA), "rounds": []}


def analysis_figures(overrides: Sequence[str]) -> Figures:
    """From overrides of `figures` alone."""
    registry = HydraRegistry()
    root = registry.defaults()
    return call(Figures, _settings(registry, root, split(overrides, registry, False)[0])["figures"], "figures")


def split(overrides: Sequence[str], registry: Registry, multirun: bool) -> tuple[Tree, dict[str, list[Any]]]:
    fixed: Tree = {}
    swept: dict[str, list[Any]] = {}
    for text in overrides:
        key, values, is_sweep = parse_override(text, registry, multirun)
        group, _, rest = key.partition(".")
        if rest == "name" and group in GROUPS and all(value in registry.options(group) for value in map(str, values)):
            key = group  # as an experiment's YAML spells it
        if is_sweep and group not in CASE_KEYS:
            raise InputError(f"{key} takes one value: -m can vary {', '.join(CASE_KEYS)}")
        if is_sweep:  # of two overrides of one key, the later counts
            swept[key] = values
            fixed.pop(key, None)
        else:
            fixed[key] = values[0]
            swept.pop(key, None)
    return fixed, swept


def _settings(registry: HydraRegistry, root: Tree, overrides: Tree) -> Tree:
    settings = {key: root[key] for key in STUDY_KEYS}
    settings["executor"] = complete(registry, "executor", overrides.pop("executor", root["executor"]), "local")
    for key, value in overrides.items():
        if mapping := next((name for name in _MAPPINGS if key.startswith(f"{name}.")), None):
            holder, _, name = mapping.rpartition(".")
            node = settings[holder] if holder else settings
            node[name] = (node.get(name) or {}) | {key.removeprefix(f"{mapping}."): value}
        elif key == "figures.name":  # which names no component, as a key `name` does elsewhere
            settings["figures"]["name"] = value
        elif not assign(settings, key, value):
            near = (known for known in keys_of(settings) if known.partition(".")[0] == key.partition(".")[0])
            raise InputError(f"{key} is not a key. {suggest(key, near)}")
    require_keys(settings, list(STUDY_KEYS), "")
    return settings
