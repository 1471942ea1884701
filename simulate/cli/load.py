"""From YAML and overrides to a `Study`, checked before any work starts."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from simulate.cli.catalogue import GROUPS, Catalogue
from simulate.cli.dotted import assign, keys_of, require_keys
from simulate.cli.objects import build, call, coerce, is_estimator, parameters, recipe
from simulate.cli.parts import complete, label_of
from simulate.cli.sources import Library, Tree, parse_override, resolved
from simulate.cli.trees import CASE_KEYS, CaseTree, Expansion
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, require, suggest
from simulate.core.spelling import as_yaml
from simulate.core.typed import locate
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.measurement import Job, Measurement
from simulate.design.sweep import DEFAULT_ALPHA, Sweep
from simulate.report.options import Figures
from simulate.samples.parts import Parts
from simulate.study.idle import has_rounds, require_a_use_for_schedules
from simulate.study.parts import KINDS, parts_of
from simulate.study.settle import Settle
from simulate.study.setups import Setup, case_of, parts_taken
from simulate.study.study import Study
from simulate.study.venue import Invocation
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


def library_of(config_dir: str | Path | None) -> Library:
    library = Library(Catalogue(None if config_dir is None else Path(config_dir)))
    for folder in filter(None, [Path.cwd(), config_dir]):  # where a user's own modules are
        if str(Path(folder).resolve()) not in sys.path:
            sys.path.append(str(Path(folder).resolve()))
    return library


def load(overrides: Sequence[str], *, multirun: bool = False, config_dir: str | Path | None = None) -> Study:
    """The study that some overrides describe; one of them must be `experiment=NAME`."""
    library = library_of(config_dir)
    fixed, swept = split(overrides, library.catalogue, multirun)
    if "experiment" not in fixed:
        choices = suggest("", library.catalogue.options("experiment"))
        raise InputError(f"experiment has no value: add experiment=NAME. {choices}")
    name = fixed.pop("experiment")
    root = library.option("experiment", name)
    require_keys(root, (*CASE_KEYS, *STUDY_KEYS, "cases", "grid"), f"experiment={name}: ")
    settings = _settings(library, root, {k: fixed.pop(k) for k in list(fixed) if k.partition(".")[0] in STUDY_KEYS})
    trees = Expansion(library, root, known={*STUDY_KEYS, "cases"}).cases(fixed, swept)
    whole = resolved(trees[0].tree | settings | {"experiment": name})
    settings = {key: whole[key] for key in settings}
    if settings["output_dir"] is None:
        settings["output_dir"] = Path("results", name)
    settings["output_dir"] = str(settings["output_dir"])
    require(settings["output_dir"], "output_dir", "a folder", "")
    cases, jobs = zip(*map(_case, trees), strict=True)
    _check_schedules(cases, trees, {*fixed, *swept})
    options = {key: coerce(settings[key], hint, key) for key, hint in STUDY_KEYS.items()}
    is_asked = any(re.match(r"\+*settle\b", text) for text in overrides)
    if not is_asked and (options["shard"] is not None or not options["executor"].waits):
        options["settle"] = Settle()  # an experiment's own wish must not keep it off a cluster
    shown = trees[0].tree
    if len(trees) > 1 or root["cases"]:
        shown = {"cases": {case.label: case.tree for case in trees}}
    arguments = _arguments(overrides, config_dir, is_multirun=bool(swept))
    return Study(
        cases={case.label: case for case in cases},
        jobs=list({repr(node): job for shared in jobs for node, job in shared}.values()),
        invocation=Invocation(name, arguments, as_yaml(settings | shown)),
        **options | {"title": settings["title"] or name},
    )


def _arguments(overrides: Sequence[str], config_dir: str | Path | None, *, is_multirun: bool) -> list[str]:
    """Those of a command that gives the whole study again, and so has no shard."""
    flags = []
    if is_multirun:
        flags.append("-m")
    if config_dir is not None:
        flags += ["--config-dir", str(config_dir)]
    return [*flags, *(text for text in overrides if not re.match(r"\+*shard=", text))]


def _check_schedules(cases: Sequence[Case], trees: Sequence[CaseTree], typed: set[str]) -> None:
    """An experiment's schedules were chosen for its own methods. If those are replaced, the saved config drops them."""
    is_replaced = any(key == "cases" or key.partition(".")[0] == "method" for key in typed)
    require_a_use_for_schedules(
        cases, [key for key in ("alpha", "rounds") if f"sweep.{key}" in typed or not is_replaced]
    )
    if has_rounds(cases):
        return
    for own in trees:
        own.tree["sweep"] |= {"alpha": list(DEFAULT_ALPHA), "rounds": []}


def analysis_figures(overrides: Sequence[str]) -> Figures:
    """From overrides of `figures` alone."""
    library = Library(Catalogue())
    root = library.defaults()
    return call(Figures, _settings(library, root, split(overrides, library.catalogue, False)[0])["figures"], "figures")


def split(overrides: Sequence[str], catalogue: Catalogue, multirun: bool) -> tuple[Tree, dict[str, list[Any]]]:
    fixed: Tree = {}
    swept: dict[str, list[Any]] = {}
    for text in overrides:
        key, values, is_sweep = parse_override(text, catalogue, multirun)
        group, _, rest = key.partition(".")
        if rest == "name" and group in GROUPS and all(value in catalogue.options(group) for value in map(str, values)):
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


def _settings(library: Library, root: Tree, overrides: Tree) -> Tree:
    settings = {key: root[key] for key in STUDY_KEYS}
    settings["executor"] = complete(library, "executor", overrides.pop("executor", root["executor"]), "local")
    for key, value in overrides.items():
        if mapping := next((name for name in _MAPPINGS if key.startswith(f"{name}.")), None):
            holder, _, name = mapping.rpartition(".")
            node = settings[holder] if holder else settings
            node[name] = (node.get(name) or {}) | {key.removeprefix(f"{mapping}."): value}
        elif not assign(settings, key, value):
            near = (known for known in keys_of(settings) if known.partition(".")[0] == key.partition(".")[0])
            raise InputError(f"{key} is not a key. {suggest(key, near)}")
    require_keys(settings, list(STUDY_KEYS), "")
    return settings


def part(node: Tree | None, group: str) -> Any:
    if node is None:
        return None
    if group in ("method", "learner") and is_estimator(locate(node["_target_"], f"{group}._target_")):
        return recipe(node, group)
    return build(node, group, object if node.get("_partial_") else KINDS[group])


def _case(case: CaseTree) -> tuple[Case, list[tuple[Tree, Job]]]:
    """The case, with the jobs that take its parts or that a grid varies; and its other jobs, which run once."""
    tree = case.tree
    require_keys(tree, CASE_KEYS, "")
    parts = parts_of(*(part(tree[group], group) for group in PARTS))
    own, shared = [], []
    for name, node in tree["jobs"].items():
        if node is not None:
            supplied = _supplied(name, node, parts)
            job = build(node, f"jobs.{name}", Job, supplied)
            if supplied or any(key == "seed" or key.startswith(f"jobs.{name}.") for key in case.varied):
                own.append(job)
            else:
                shared.append((node, job))
    nodes = {name: node for name, node in tree["measurements"].items() if node is not None}
    setup = Setup(
        parts.method,
        parts.learner,
        parts.loss,
        distribution=parts.distribution,
        **vars(call(Sweep, tree["sweep"], "sweep")),
        seed=coerce(tree["seed"], int, "seed"),
        metrics=coerce(tree["metrics"], tuple[Any, ...] | None, "metrics"),
        cost=tree["cost"] if isinstance(tree["cost"], list) else coerce(tree["cost"], float | None, "cost"),
        measurements=[build(node, f"measurements.{name}", Measurement) for name, node in nodes.items()],
        jobs=own,
    )
    names = {group: label_of(tree[group]) for group in PARTS if tree[group]}
    as_given = [group for group in names if not tree[group]["_target_"].startswith("simulate.")]
    return case_of(case.label, setup, names, case.title, case.varied, as_given), shared


def _supplied(name: str, node: Tree, parts: Parts) -> dict[str, Any]:
    return parts_taken(set(parameters(locate(node["_target_"], f"jobs.{name}"))) - set(node), parts, name)
