"""Hydra's side: its override grammar, its composition of YAML files, and its interpolations.

The compose API works on every Python, hides no failure and leaves no `outputs/` folder, unlike `@hydra.main`.
"""

import copy
import functools
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simulate.config.catalogue import BUILT_IN, GROUPS, Catalogue
from simulate.core.errors import InputError

Tree: TypeAlias = dict[str, Any]
MAX_CASES = 10_000


def _plain(value: Any) -> Any:
    if isinstance(value, QuotedString):
        return value.text
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def parse_override(text: str, catalogue: Catalogue, multirun: bool) -> tuple[str, list[Any], bool]:
    """An override's key, its values, and whether it is a sweep. `+key` is `key`, and `~key` is `key=null`."""
    try:
        override = OverridesParser.create().parse_overrides([text])[0]
    except HydraException as error:
        key, _, value = text.partition("=")
        if value and key in ("output_dir", "distribution.path") and "'" not in value:  # any file name will do
            return key, [value], False
        raise InputError(
            f"cannot read {text!r}: {str(error).splitlines()[0]}. Write key=value, with a list as key=[1,2] and "
            "awkward text in quotes"
        ) from None
    key = override.get_key_element().lstrip("+~")
    if override.is_delete():
        return key, [None], False
    if not override.is_sweep_override():
        return key, [_plain(override.value())], False
    if not multirun:
        raise InputError(f"{key} has several values. Add -m to run each, or write a list as {key}=[a,b]")
    return key, _sweep(key, override, catalogue), True


def _sweep(key: str, override: Override, catalogue: Catalogue) -> list[Any]:
    value = override.value()
    if isinstance(value, Glob) and key in GROUPS:
        return list(value.filter(list(catalogue.options(key))))
    if not override.is_discrete_sweep() or isinstance(value, Glob):
        raise InputError(f"{key}: a sweep must list its values, as in a,b or range(1,5)")
    values = [_plain(item) for _, item in zip(range(MAX_CASES + 1), override.sweep_iterator(), strict=False)]
    if not values:
        raise InputError(f"{key}: the sweep has no values")
    return values


def resolved(tree: Tree) -> Tree:
    """The tree with its ${…} interpolations filled in."""
    if "${" not in repr(tree):
        return tree
    try:
        return cast(Tree, OmegaConf.to_container(OmegaConf.create(tree, flags={"allow_objects": True}), resolve=True))
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def as_yaml(tree: Tree) -> str:
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)


@dataclass(frozen=True)
class Library:
    """Loads options through Hydra, so that a user's file may have a defaults list or a package header."""

    catalogue: Catalogue
    _loaded: dict[tuple[str, str], Tree] = field(default_factory=dict)

    def option(self, group: str, name: object) -> Tree:
        key = group, self.catalogue.require(group, name)
        if key not in self._loaded:
            user_dir = self.catalogue.user_dir
            built_in = BUILT_IN in self.catalogue.options(group)[key[1]].parents
            self._loaded[key] = _built_in(*key) if built_in else _compose(*key, str(user_dir and user_dir.resolve()))
        return copy.deepcopy(self._loaded[key])


def _compose(group: str, name: str, user_dir: str | None = None) -> Tree:
    quoted = user_dir and QuotedString(f"file://{user_dir}", quote=Quote.single).with_quotes()
    overrides = [f"hydra.searchpath=[{quoted}]"] if quoted else []
    outer = GlobalHydra.instance().hydra  # the caller may be a Hydra application itself
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(BUILT_IN), version_base="1.3"):
            composed = compose("defaults", [f"{group}={name}", *overrides])
        tree = cast(Tree, OmegaConf.to_container(composed))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        raise InputError(f"{group}={name} cannot be loaded: {' '.join(str(error).split())[:400]}") from None
    finally:
        GlobalHydra.instance().hydra = outer
    if group != "experiment":
        return tree.get(group) or {}
    return cast(Tree, merged(tree, tree.pop("experiment", {})))


_built_in = functools.cache(_compose)


def merged(base: Any, update: Any) -> Any:
    """`update` laid over `base`. A mapping that names its own part or class replaces the one before it."""
    if not isinstance(base, dict) or not isinstance(update, dict) or {"name", "_target_"} & set(update):
        return copy.deepcopy(update)
    if "exponent" in update:  # a new power law must not inherit a factor of ln n
        base = {key: value for key, value in base.items() if key != "log_exponent"}
    return copy.deepcopy(base) | {key: merged(base.get(key), value) for key, value in update.items()}
