"""Settings as a user would type them: in YAML, or as overrides on the command line."""

import re
from typing import Any

import yaml


def as_yaml(tree: dict[str, Any]) -> str:
    """No line is folded, since a path must stay whole to be cut for publishing."""
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True, default_flow_style=None, width=10**9)


def as_override(value: Any) -> str:
    """In Hydra's grammar, where keys are bare, and a backslash is doubled only before a quote."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_override, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_override(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", value)
        return '"' + doubled.replace('"', r"\"") + '"'
    return "null" if value is None else str(value)
