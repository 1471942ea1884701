"""A name that `python -m simulate list` shows, in place of an object."""

from typing import Any


def named(group: str, value: Any) -> Any:
    """The built-in distribution, method, learner, loss, executor or family of this name; any other value as it is."""
    if not isinstance(value, str):
        return value
    from simulate.config.parts import built_in  # which can build anything, and so stands above all who ask

    return built_in(group, value)
