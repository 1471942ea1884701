"""Hydra's side: its override grammar, its composition of YAML files, and its interpolations.

The compose API works on every Python, hides no failure and leaves no `outputs/` folder, unlike `@hydra.main`.
"""

import copy
import functools
import logging
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simulate.cli.quoting import TEXT_KEYS, quote_into
from simulate.config.grid import MAX_CASES
from simulate.config.nodes import Tree, merged
from simulate.config.registry import BUILT_IN, GROUPS, Registry
from simulate.core.errors import InputError
from simulate.core.paths import public_name

log = logging.getLogger("simulate")

_VERSION_BASE: dict[str, Any] = {"version_base": "1.3"} if hydra.__version__.startswith("1.3") else {}


def _plain(value: Any) -> Any:
    if isinstance(value, QuotedString):
        return value.text
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    return [_plain(item) for item in value]


def parse_override(text: str, registry: Registry, multirun: bool) -> tuple[str, list[Any], bool]:
    """An override's key, its values, and whether it is a sweep. `+key` is `key`, and `~key` is `key=null`."""
    key, _, value = text.lstrip("+").partition("=")
    is_text = value and (
        key.startswith(("figures.labels.", "figures.colors.", "baseline."))
        or key.rpartition(".")[2] in TEXT_KEYS - {"cases", "labels", "colors"}
    )
    try:
        override = OverridesParser.create().parse_overrides([text])[0]
    except HydraException as error:
        if is_text and "'" not in value:  # any title or file name will do
            return key, [value], False
        raise InputError(
            f"cannot read {text!r}: {str(error).splitlines()[0]}. Write key=value, with a list as key=[1,2] and "
            "awkward text in quotes"
        ) from None
    key = override.get_key_element().lstrip("+~")
    if override.is_delete():
        return key, [None], False
    if re.match(r"\[[\d., ]*\d,0\d\d\b", value):
        raise InputError(f"{key}: a number in {value} starts with a zero. Write numbers without a thousands separator")
    if not override.is_sweep_override():
        if key == "cases" and re.fullmatch(r"\[[\w.,+ -]+\]", value):  # the label 1.10 is not the number 1.1
            return key, [[label.strip() for label in value[1:-1].split(",")]], False
        if (is_text or key == "cases") and isinstance(override.value(), bool | int | float):
            return key, [value], False
        return key, [_plain(override.value())], False
    if not multirun:
        as_list = "" if key in GROUPS else f", or write a list as {key}=[a,b] if the key takes one"
        raise InputError(f"{key} has several values. Add -m to run each{as_list}")
    return key, _sweep(key, override, registry), True


def _sweep(key: str, override: Override, registry: Registry) -> list[Any]:
    value = override.value()
    if isinstance(value, Glob) and key in GROUPS:
        # What is made for more classes cannot share a grid with the rest, so it is matched only on its own.
        matched = list(value.filter(list(registry.options(key))))
        return [name for name in matched if not registry.is_multiclass(key, name)] or matched
    if not override.is_discrete_sweep() or isinstance(value, Glob):
        raise InputError(f"{key}: a sweep must list its values, as in a,b or range(1,5)")
    values = [_plain(item) for _, item in zip(range(MAX_CASES + 1), override.sweep_iterator(), strict=False)]
    if override.is_range_sweep():  # whose steps add up to 0.12000000000000001
        values = [float(f"{item:.14g}") if isinstance(item, float) else item for item in values]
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


@dataclass(frozen=True)
class HydraRegistry(Registry):
    """Loads experiments and users' files through Hydra, so that they may have a defaults list or a package header."""

    _loaded: dict[tuple[str, str], Tree] = field(default_factory=dict)

    def defaults(self) -> Tree:
        """What an experiment gets unless it says otherwise."""
        return copy.deepcopy(_built_in_experiment("null"))

    def option(self, group: str, name: object) -> Tree:
        name = self.require(group, name)
        if BUILT_IN in self.options(group)[name].parents:
            return copy.deepcopy(_built_in_experiment(name)) if group == "experiment" else super().option(group, name)
        if (group, name) not in self._loaded:
            if path := self.shadowing(group, name):
                notice = "%s=%s is your file %s, and not the built-in option of that name."
                log.warning(notice, group, name, public_name(path))
            self._loaded[group, name] = _users(group, name, cast(Path, self.user_dir).resolve())
        return copy.deepcopy(self._loaded[group, name])


def _users(group: str, name: str, folder: Path) -> Tree:
    with tempfile.TemporaryDirectory(prefix="simulate-") as quoted:
        quote_into(folder, Path(quoted))
        shutil.copyfile(BUILT_IN / "defaults.yaml", Path(quoted, "defaults.yaml"))
        return _compose(group, name, Path(quoted), folder, BUILT_IN)


def _compose(group: str, name: str, first: Path, *others: Path) -> Tree:
    """Hydra takes each file from the first of these folders that has it."""
    paths = ",".join(QuotedString(f"file://{folder}", quote=Quote.single).with_quotes() for folder in others)
    overrides = []
    if name != "null":
        overrides.append(f"{group}={name}")
    if paths:
        overrides.append(f"hydra.searchpath=[{paths}]")
    # The caller may be a Hydra application itself, and Hydra has no public way to compose beside its one instance.
    outer = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(first), **_VERSION_BASE):
            composed = compose("defaults", overrides)
        tree = cast(Tree, OmegaConf.to_container(composed))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        raise InputError(f"{group}={name} cannot be loaded: {' '.join(str(error).split())[:400]}") from None
    finally:
        GlobalHydra.instance().hydra = outer
    if group != "experiment":
        return tree.get(group) or {}
    return cast(Tree, merged(tree, tree.pop("experiment", {})))


@functools.cache
def _built_in_experiment(name: str) -> Tree:
    return _compose("experiment", name, BUILT_IN)
