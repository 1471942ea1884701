"""Keeping text as text, where YAML 1.1 would read it as something else.

It reads the label 1.10 as 1.1, the label no as False, 12:00:00 as 43,200, and the 024 of 1,024 as 20.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

TEXT_KEYS = {
    "title",
    "output_dir",
    "name",
    "path",
    "label",
    "partition",
    "account",
    "cases",
    "comment",
    "labels",
    "colors",
}


def _misread(node: yaml.Node | None, is_text: bool = False) -> Iterator[yaml.ScalarNode]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            is_label = is_text and key.value != "<<"
            yield from _misread(key, is_label)
            # The `label` of a mixture's component is a number.
            holds_text = key.value in TEXT_KEYS and not (
                key.value == "label" and re.fullmatch("[+-]?1", str(value.value))
            )
            yield from _misread(value, holds_text and not is_label)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _misread(item)
    elif isinstance(node, yaml.ScalarNode) and node.style is None and not node.tag.endswith(":null"):
        is_odd = re.fullmatch(r"0\d+|\d+(:\d+)+", node.value)
        is_bare = node.end_mark.index - node.start_mark.index == len(node.value)  # no anchor or tag
        if is_bare and (is_odd or (is_text and re.fullmatch(r"[\w.+-]+", node.value))):
            yield node


def quote_into(source: Path, copy: Path) -> None:
    """Write to `copy` those YAML files of a config folder that need quotes, with the quotes."""
    for path in (*source.glob("*.yaml"), *source.glob("*/*.yaml")):
        try:
            text = original = path.read_text(encoding="utf-8-sig")
            spans = {(node.start_mark.index, node.end_mark.index) for node in _misread(yaml.compose(text))}
        except (OSError, ValueError, TypeError, RecursionError, yaml.YAMLError):
            continue  # Hydra will say what is wrong with it, if it is ever chosen
        for start, end in sorted(spans, reverse=True):
            text = f"{text[:start]}'{text[start:end]}'{text[end:]}"
        if text != original:
            (copy / path.relative_to(source)).parent.mkdir(exist_ok=True)
            (copy / path.relative_to(source)).write_text(text, encoding="utf-8")
