"""A Sphinx extension that turns our docstrings into reStructuredText.

Ours are plain text, since `help()` shows them as they are. They describe a parameter on the line that names it, and
leave the parameters that a class inherits to its base class.
"""

import inspect
import re
from typing import Any

_SECTION = re.compile(r"\n*^(Parameters|Attributes|Examples)\n-+\n", re.M)


def is_result(value: Any) -> bool:
    """Whether it is a class that users are given and never make, so that its attributes matter and not its call."""
    titles = sections(inspect.getdoc(value) or "")
    has_only_attributes = "Attributes" in titles and "Parameters" not in titles
    return inspect.isclass(value) and (has_only_attributes or issubclass(value, Exception))


def parameters(value: Any) -> list[str]:
    if not (inspect.isfunction(value) or inspect.isclass(value)) or is_result(value):
        return []
    return [name for name in inspect.signature(value).parameters if not name.startswith("_") and name != "self"]


def sections(text: str) -> dict[str, str]:
    """By their titles. The opening prose has none."""
    prose, *rest = _SECTION.split(text)
    return {"": prose, **dict(zip(rest[::2], rest[1::2], strict=True))}


def entries(text: str) -> dict[str, str]:
    """The descriptions of a section, by the names that each describes. A line that is only a heading has none."""
    found = re.findall(r"^(?:([\w, *]+?) : (.*(?:\n .*)*)|([A-Z].*):$)", text, re.M)
    return {names or f"{heading}:": " ".join(description.split()) for names, description, heading in found}


def described(value: Any) -> dict[str, str]:
    """The entries for its parameters, with any that it inherits."""
    own = sections(inspect.getdoc(value) or "")
    found = entries(own.get("Parameters", ""))
    named = {name for names in (*found, *entries(own.get("Attributes", ""))) for name in names.split(", ")}
    missing = set(parameters(value)) - named
    for base in value.__bases__ if inspect.isclass(value) and missing else ():
        found |= {names: text for names, text in described(base).items() if missing & set(names.split(", "))}
    return found


def _escaped(text: str) -> str:
    """Formulas such as R* and |z| are not markup. Code is left as it is."""
    if text.lstrip().startswith(">>>"):
        return text
    pieces = text.split("`")
    pieces[::2] = [re.sub(r"([*|_])", r"\\\1", piece) for piece in pieces[::2]]
    # Code that touches other text, as in ⌈`k`⌉ or the plural of a class, needs an escaped space on that side.
    pieces[2::2] = [re.sub(r"\A(?=\S)", r"\\ ", piece) for piece in pieces[2::2]]
    pieces[:-1:2] = [re.sub(r"(?<=\S)\Z", r"\\ ", piece) for piece in pieces[:-1:2]]
    return "`".join(pieces)


def _prose(text: str) -> str:
    return "\n\n".join(map(_escaped, text.split("\n\n")))


def _listed(title: str, items: dict[str, str]) -> str:
    lines = [f".. rubric:: {title}"] if items else []
    for names, description in items.items():
        if description:
            lines.append(", ".join(f"`{name}`" for name in names.split(", ")) + f"\n    {_escaped(description)}")
        else:
            lines.append(f"**{names}**")
    return "\n\n".join(lines)


def _convert(app: Any, what: str, name: str, value: Any, options: Any, lines: list[str]) -> None:
    own = sections("\n".join(lines))
    blocks = [_prose(own[""])]
    if "Examples" in own:
        blocks += [".. rubric:: Examples", _prose(own["Examples"])]
    blocks += [_listed("Parameters", described(value)), _listed("Attributes", entries(own.get("Attributes", "")))]
    lines[:] = [*"\n\n".join(filter(None, blocks)).split("\n"), ""]


def _signature(
    app: Any, what: str, name: str, value: Any, options: Any, signature: Any, returns: Any
) -> tuple[str, None] | None:
    return ("", None) if is_result(value) and signature else None


def setup(app: Any) -> dict[str, bool]:
    app.connect("autodoc-process-docstring", _convert)
    app.connect("autodoc-process-signature", _signature)
    return {"parallel_read_safe": True}
