"""A part's node in a config: completed from its name, and labelled."""

import dataclasses
from typing import Any, cast

from simulate.cli.objects import LABEL, MISSING, as_node, defaults, is_estimator, parameters
from simulate.cli.sources import Library, Tree, merged
from simulate.core.errors import InputError, suggest
from simulate.core.trust import is_built_in
from simulate.core.typed import locate
from simulate.study.parts import KINDS, snake_case


def complete(library: Library, group: str, spec: Any, fallback: Any = None) -> Tree:
    """A part's node, with its name, its `_target_` and every parameter. `spec` is a name, a node or parameters."""
    spec = _with_target(library, group, spec, fallback)
    target = locate(spec["_target_"], f"{group}._target_")
    label_key = LABEL if "name" in parameters(target) else "name"
    node = {label_key: class_label(spec["_target_"]), "_target_": spec["_target_"]}
    if not is_estimator(target):
        node |= defaults(target)
    node |= spec
    for name, parameter in parameters(target).items():
        for nested in ("distribution", "method"):
            if parameter.annotation is KINDS[nested] and node[name] != MISSING:
                node[name] = complete(library, nested, node[name])
    return node


def _with_target(library: Library, group: str, spec: Any, fallback: Any) -> Tree:
    """A name stands for its option, and bare parameters are those of the fallback."""
    if isinstance(spec, str):
        spec = {"name": spec}
    if not isinstance(spec, dict | None):
        raise InputError(f"{group} must be a name, not {spec!r}. {suggest('', library.catalogue.options(group))}")
    if spec is None or not {"name", "_target_"} & set(spec):
        if fallback is None:
            raise InputError(f"{group} has no value. {suggest('', library.catalogue.options(group))}")
        return cast(Tree, merged(complete(library, group, fallback), spec or {}))
    if "_target_" in spec:
        return spec
    name, option = spec["name"], library.option(group, spec["name"])
    if "_target_" not in option and option.get("name", name) == name:
        raise InputError(f"{group}/{name}.yaml needs a _target_, the class to build")
    base = complete(library, group, option)
    label_key = LABEL if LABEL in base else "name"
    return {**merged(base, {key: value for key, value in spec.items() if key != "name"}), label_key: name}


def class_label(path: str) -> str:
    """What a part is called if it has only the dotted name of its class."""
    return snake_case(path.rpartition(".")[2])


def label_of(node: Tree) -> str:
    """A class's own field `name` labels it too, where it holds text."""
    name = node.get("name")
    is_chosen = node.get(LABEL) not in (None, class_label(node["_target_"]))
    if isinstance(name, str) and name != MISSING and not is_chosen:
        return name
    return str(node[LABEL])


def own_part(method: Tree, group: str) -> Tree | None:
    """The node of a method's default learner or loss; None if it uses no such part."""
    if isinstance(method.get("method"), dict):  # it wraps another
        return own_part(method["method"], group)
    part = getattr(locate(method["_target_"], "method._target_"), f"default_{group}", None)
    if not isinstance(part, KINDS[group]):  # it has none, or only an object of it knows which
        return None
    module = type(part).__module__
    if is_built_in(type(part)):  # whose public name is in its package
        module = module.rpartition(".")[0]
    node = {"_target_": f"{module}.{type(part).__name__}"}
    if dataclasses.is_dataclass(part):
        node |= {field.name: as_node(getattr(part, field.name)) for field in dataclasses.fields(part)}
    return node
