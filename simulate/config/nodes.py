"""A component's node in a config: completed from its name, and laid over another. An object is left as it is."""

import dataclasses
import inspect
from typing import Any, TypeAlias, cast

from simulate.config.objects import LABEL, MISSING, as_node, coerce, defaults, is_estimator, parameters
from simulate.config.registry import Registry
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, suggest
from simulate.core.trust import is_built_in
from simulate.core.typed import locate
from simulate.core.words import snake_case
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods import Method

Tree: TypeAlias = dict[str, Any]


def is_node(value: object) -> bool:
    """Whether it is as YAML gives it, and not an object that the user has made."""
    return isinstance(value, str | dict)


def copied(value: Any) -> Any:
    """With new mappings and lists around the same objects."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return list(map(copied, value)) if type(value) is list else value


def merged(base: Any, update: Any) -> Any:
    """`update` laid over `base`. A mapping that names its own component or class replaces the one before it."""
    if not isinstance(base, dict) or not isinstance(update, dict) or {"name", "_target_"} & set(update):
        return copied(update)
    if "exponent" in update:  # a new power law must not inherit a factor of ln n
        base = {key: value for key, value in base.items() if key != "log_exponent"}
    return copied(base) | {key: merged(base.get(key), value) for key, value in update.items()}


def complete(registry: Registry, group: str, spec: Any, fallback: Any = None) -> Any:
    """A node with its name, its `_target_` and every parameter. `spec` is a name, a node or parameters."""
    if spec is None and fallback is not None and not is_node(fallback):
        return fallback
    if not isinstance(spec, str | dict | bool | int | float | list | None):
        return spec
    spec = _with_target(registry, group, spec, fallback)
    target = locate(spec["_target_"], f"{group}._target_")
    label_key = LABEL if "name" in parameters(target) else "name"
    node = {label_key: class_label(spec["_target_"]), "_target_": spec["_target_"]}
    if not is_estimator(target):
        node |= defaults(target)
    node |= spec
    for name, parameter in parameters(target).items():
        for nested, kind in (("distribution", Distribution), ("method", Method)):
            if parameter.annotation is kind and node[name] != MISSING:
                node[name] = complete(registry, nested, node[name])
    return node


def _with_target(registry: Registry, group: str, spec: Any, fallback: Any) -> Tree:
    """A name stands for its option, and bare parameters are those of the fallback."""
    if isinstance(spec, str):
        spec = {"name": spec}
    if not isinstance(spec, dict | None):
        raise InputError(f"{group} must be a name, not {spec!r}. {suggest('', registry.options(group))}")
    if spec is None or not {"name", "_target_"} & set(spec):
        if fallback is None:
            raise InputError(f"{group} has no value. {suggest('', registry.options(group))}")
        return cast(Tree, merged(complete(registry, group, fallback), spec or {}))
    if "_target_" in spec:
        return spec
    name, option = spec["name"], registry.option(group, spec["name"])
    if "_target_" not in option and option.get("name", name) == name:
        raise InputError(f"{group}/{name}.yaml needs a _target_, the class to build")
    base = complete(registry, group, option)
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


def with_defaults(tree: Tree) -> None:
    """Give each node among a case's measurements and jobs every parameter that it takes, so that a key can set it."""
    for section in ("measurements", "jobs"):
        for name, node in coerce(tree[section], dict, section).items():
            if isinstance(node, str | dict | bool | int | float | list):
                tree[section][name] = _with_defaults(
                    {"_target_": node} if isinstance(node, str) else node, f"{section}.{name}"
                )


def _with_defaults(node: Any, key: str) -> Tree:
    if not isinstance(node, dict) or "_target_" not in node:
        raise InputError(f"{key} needs a _target_, the class to build")
    target = locate(node["_target_"], f"{key}._target_")
    own = defaults(target) if inspect.isclass(target) else {}
    return {"_target_": node["_target_"]} | {name: own[name] for name in own if name not in PARTS} | node


def takes_loss(method: Any) -> bool:
    """Whether it is a function of the user's, which may be given a loss to say what its score means."""
    if not is_node(method):
        return method.takes_loss if isinstance(method, Method) else callable(method) and not hasattr(method, "fit")
    return takes_loss(method["method"]) if isinstance(method.get("method"), dict) else bool(method.get("_partial_"))


def default_part(method: Any, group: str) -> Any:
    """A method's default learner or loss, as a node if the method is one; None if it uses no such component."""
    if not is_node(method):
        return getattr(method, f"default_{group}", None) if isinstance(method, Method) else None
    if isinstance(method.get("method"), dict | Method):  # it wraps another
        return default_part(method["method"], group)
    part = getattr(locate(method["_target_"], "method._target_"), f"default_{group}", None)
    if not isinstance(part, Learner | Loss):  # it has none, or only an object of it knows which
        return None
    module = type(part).__module__
    if is_built_in(type(part)):  # whose public name is in its package
        module = module.rpartition(".")[0]
    node = {"_target_": f"{module}.{type(part).__name__}"}
    if dataclasses.is_dataclass(part):
        node |= {field.name: as_node(getattr(part, field.name)) for field in dataclasses.fields(part)}
    return node
