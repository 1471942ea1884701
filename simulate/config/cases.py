"""The one place where a case is built, for YAML and Python alike."""

import functools
import inspect
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from simulate.config.grid import CaseConfig
from simulate.config.nodes import Tree, is_node
from simulate.config.objects import build, coerce, parameters
from simulate.config.parts import name_of, parts_of
from simulate.core.columns import PARTS
from simulate.core.errors import BadValueError, InputError, suggest
from simulate.core.typed import locate, normalised, signature
from simulate.design.case import Case
from simulate.design.measurement import Job, Measurement
from simulate.design.standard import with_metrics
from simulate.design.sweep import Sweep
from simulate.samples.parts import Parts


def build_case(config: CaseConfig, *, sweep_prefix: str = "") -> tuple[Case, dict[str, Job]]:
    """The case; and its jobs that depend on nothing of it, which a study runs once, each under the text of its node."""
    tree = config.tree
    try:
        parts = parts_of(*(tree[group] for group in PARTS))
    except BadValueError as error:
        raise InputError(str(error)) from None
    own_jobs, shared_jobs = _jobs(config, parts)
    cost = tree["cost"] if isinstance(tree["cost"], Iterable) else coerce(tree["cost"], float | None, "cost")
    metrics = coerce(tree["metrics"], tuple[Any, ...] | None, "metrics") or ()
    names = {group: _name(config, parts, group) for group in PARTS}
    case = Case(
        config.label,
        parts,
        build_sweep(tree["sweep"], sweep_prefix),
        coerce(tree["seed"], int, "seed"),
        with_metrics(_measurements(tree["measurements"]), metrics, cost),
        names,
        config.varied,
        tuple(own_jobs),
        config.title,
        as_given=tuple(group for group in PARTS if group in config.as_given or _is_users(tree[group])),
    )
    return case, shared_jobs


def _name(config: CaseConfig, parts: Parts, group: str) -> str | None:
    part = getattr(parts, group)
    return None if part is None else config.name_of(group) or name_of(part)


def _is_users(part: Any) -> bool:
    """Whether its name is the user's own, and so is never respelt in a figure."""
    if isinstance(part, dict):
        return not part["_target_"].startswith("simulate.")
    return inspect.isfunction(part)


def build_sweep(node: Tree, prefix: str) -> Sweep:
    """`prefix` is what a message puts before the name of a setting."""
    hints = {field.name: field.type for field in fields(Sweep)}
    for name in node.keys() - hints.keys():
        raise InputError(f"{prefix}{name} is not a key. {suggest(str(name), hints)}")
    try:
        return Sweep(**{name: coerce(value, hints[name], prefix + name) for name, value in node.items()})
    except BadValueError as error:
        raise InputError(f"{prefix}{error}") from None


def _measurements(nodes: Tree) -> list[Measurement]:
    chosen = {name: node for name, node in nodes.items() if node is not None}
    return [
        normalised(build(own, f"measurements.{name}", Measurement) if is_node(own) else own)
        for name, own in chosen.items()
    ]


def _jobs(config: CaseConfig, parts: Parts) -> tuple[list[Job], dict[str, Job]]:
    """A job of YAML is the case's own if it takes its components, or if the grid varies it."""
    own, shared = [], {}
    for name, node in config.tree["jobs"].items():
        if node is None:
            continue
        if not is_node(node):
            own.append(job_for(node, parts))
            continue
        open_names = set(parameters(locate(node["_target_"], f"jobs.{name}"))) - set(node)
        supplied = _parts_taken(open_names, parts, name)
        job = normalised(build(node, f"jobs.{name}", Job, supplied))
        if supplied or any(key == "seed" or key.startswith(f"jobs.{name}.") for key in config.varied):
            own.append(job)
        else:
            shared[repr(node)] = job
    return own, shared


def _parts_taken(names: Iterable[str], parts: Parts, name: str) -> dict[str, Any]:
    """Those of a job's open parameters that are components of a case."""
    taken = {group: getattr(parts, group) for group in PARTS if group in names}
    if unused := [group for group, part in taken.items() if part is None]:
        raise InputError(f"method: this experiment's {name} needs a method that uses a {unused[0]}")
    return taken


def job_for(job: Any, parts: Parts) -> Job:
    """From a job, or from a class or a function that takes components by name and makes one."""
    if inspect.isclass(job) or inspect.isfunction(job) or isinstance(job, functools.partial):
        job = job(**_parts_taken(set(signature(job)) - set(getattr(job, "keywords", ())), parts, name_of(job)))
    if not isinstance(job, Job):
        raise InputError(f"jobs must be Job objects, or classes or functions that make one, not {job!r:.80}")
    return normalised(job)
