"""The one registry of names: the YAML files that can be chosen. Listing them needs no numpy, so it is instant."""

import copy
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import simulate.conf
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, suggest

BUILT_IN = Path(simulate.conf.__file__).resolve().parent
GROUPS = ("experiment", *PARTS, "executor", "family")


@dataclass(frozen=True)
class Registry:
    """The built-in options, and those under a user's `--config-dir`, which take the place of any of their name."""

    user_dir: Path | None = None

    def __post_init__(self) -> None:
        if self.user_dir is not None and not self.user_dir.is_dir():
            raise InputError(f"--config-dir: {self.user_dir} is not a folder")

    def options(self, group: str) -> dict[str, Path]:
        found = {path.stem: path for path in (BUILT_IN / group).glob("*.yaml")}
        if self.user_dir:
            for path in (self.user_dir / group).resolve().glob("*.yaml"):
                found[path.stem] = path
        return dict(sorted(found.items()))

    def option(self, group: str, name: object) -> dict[str, Any]:
        """The content of a built-in option that is one plain mapping, as all but the experiments are."""
        return dict(copy.deepcopy(_loaded(BUILT_IN / group / f"{self.require(group, name)}.yaml")))

    def shadowing(self, group: str, name: str) -> Path | None:
        """The user's file, if it has taken the name of a built-in option."""
        path, built_in = self.options(group)[name], BUILT_IN / group / f"{name}.yaml"
        return path if built_in.is_file() and path != built_in else None

    def is_multiclass(self, group: str, name: str) -> bool:
        """Whether an option builds one of the names that are made for more than two classes."""
        option = _loaded.__wrapped__(self.options(group)[name])
        return isinstance(option, dict) and str(option.get("_target_")).startswith("simulate.multiclass.")

    def require(self, group: str, name: object) -> str:
        options = self.options(group)
        if not isinstance(name, str) or name not in options:
            raise InputError(f"{group}: there is no {group} named {name}. {suggest(str(name), options)}")
        return name


@functools.cache
def _loaded(path: Path) -> Any:
    import yaml

    return yaml.safe_load(path.read_bytes())


def description(path: Path) -> str:
    """An option's first comment line."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return next((line[1:].strip() for line in lines[:3] if line.startswith("#") and "@package" not in line), "")
