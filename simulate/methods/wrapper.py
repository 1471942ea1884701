"""A method that is made from another, and so says of itself whatever that one says."""

from typing import Any

from simulate.methods.base import Method

_OWN = {
    *("fit", "gives_users_score", "max_classes", "class_loss", "for_two_classes"),
    *("counts_obstacle", "on_population", "seconds", "takes_weights"),
}
"""These depend on what the wrapper does to the sample and the score, so the method inside cannot answer for it."""


class Wrapper(Method):
    """Every other public member of `Method` is that of `method`, unless a subclass gives its own."""

    method: Method


def _forwarded(name: str) -> Any:
    return property(lambda self: getattr(self.method, name))


for _name in vars(Method):
    if not _name.startswith("_") and _name not in _OWN:
        setattr(Wrapper, _name, _forwarded(_name))
