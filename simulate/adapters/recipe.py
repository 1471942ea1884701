"""A third-party estimator, described so that it can be built afresh for each fit."""

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from numbers import Integral, Real
from typing import Any

from simulate.adapters.costs import counts_costs
from simulate.adapters.fitting import numbered_keys
from simulate.adapters.foreign import clones_itself, is_from, members, parameters_of, prepared
from simulate.adapters.private import allowed_types
from simulate.adapters.sending import packed
from simulate.core.identity import added, has_parameters, unkeyed
from simulate.core.power_law import PowerLaw

_COUNTS: tuple[str, ...] = (
    "n_",
    "num_",
    "max_",
    "min_samples",
    "min_child_samples",
    "min_data",
    "hidden_layer_sizes",
    "batch_size",
)
_COUNTS += ("iterations", "depth", "border_count", "leaf_estimation_iterations", "one_hot_max_size", "early_stopping_")


@dataclass(frozen=True)
class Recipe:
    """A class and its parameters, any of which may be a power law of n or another recipe."""

    target: Callable[..., Any]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    arguments: tuple[Any, ...] = added(())
    attributes: Mapping[str, Any] | None = added(None)
    """To be set on what is built."""
    original: bytes = unkeyed(b"")
    """The user's own estimator, pickled, if it holds more than ours does. The pilot then fits both."""

    @classmethod
    def of(cls, estimator: Any) -> "Recipe":
        """For an estimator that the user has given."""
        recipe = cls.like(estimator)
        with contextlib.suppress(Exception):  # one that cannot be built or pickled is refused elsewhere
            if (original := packed(copy.deepcopy(estimator))) != packed(copy.deepcopy(recipe._made(1))):
                return replace(recipe, original=original)
        return recipe

    @classmethod
    def like(cls, estimator: Any) -> "Recipe":
        """From a live estimator's parameters that are not its defaults, as a config would give them."""

        def parameter(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(parameter, value))
            # What cannot be fitted has nothing to forget, and may not list all that it holds, as pyGAM's terms do not.
            if has_parameters(value) and (hasattr(value, "fit") or is_from(value, "sklearn")):
                return cls.like(value)
            return value

        if not has_parameters(estimator):
            return cls(copy.deepcopy, arguments=(estimator,))
        if clones_itself(estimator):  # as a FrozenEstimator does, to keep its fit
            return cls(type(estimator).__sklearn_clone__, arguments=(estimator,))
        defaults = {name: p.default for name, p in inspect.signature(type(estimator)).parameters.items()}
        given = parameters_of(estimator).items()
        changed = {k: parameter(v) for k, v in given if k not in defaults or repr(v) != repr(defaults[k])}
        return cls(type(estimator), changed, attributes=_kept_by_clone(estimator))

    def build(self, n: int, seed: int, *, reseed: bool = False) -> Any:
        """The estimator for a sample of size n. It gets `seed` unless it has a seed of its own, or with `reseed`."""
        return prepared(self._made(n), seed, reseed=reseed)

    def _made(self, n: int) -> Any:
        values = {name: self._at(name, value, n) for name, value in self.parameters.items()}
        estimator = self.target(*self._at("", self.arguments, n), **values)
        for name, value in (self.attributes or {}).items():
            setattr(estimator, name, copy.deepcopy(value))
        return estimator

    def _at(self, name: str, value: Any, n: int) -> Any:
        if isinstance(value, Recipe):
            return value._made(n)
        if type(value) in (list, tuple):
            kind = tuple if self._wants_tuple(name) else type(value)
            return kind(self._at(name, item, n) for item in value)
        if type(value) is dict:  # a grid, whose keys name the parameters of the estimators inside
            return {key: self._at(str(key).rpartition("__")[2], item, n) for key, item in value.items()}
        if not isinstance(value, PowerLaw):
            return copy.deepcopy(value)  # a fit must leave nothing behind for the next
        return value.ceil(n) if self._is_count(name, value, n) else value(n)

    def _wants_tuple(self, name: str) -> bool:
        """YAML has only lists."""
        rules = allowed_types(self.target, name)
        return (tuple in rules and list not in rules) or (bool(name) and isinstance(self._default(name), tuple))

    def _is_count(self, name: str, power_law: PowerLaw, n: int) -> bool:
        """Whether a parameter is to be rounded up. One that may be either is a share if it is below 1 and stays so."""
        kinds = [
            kind for rule in allowed_types(self.target, name) if inspect.isclass(kind := getattr(rule, "type", rule))
        ]
        takes_whole = Integral in kinds
        takes_real = any(
            issubclass(kind, Real) or kind.__name__ == "RealNotInt" for kind in kinds if kind is not Integral
        )
        is_share = power_law.order <= (0, 0) and power_law(n) < 1
        if takes_whole and takes_real:
            return not is_share and (power_law.order > (0, 0) or self._looks_whole(name, power_law) or power_law(n) > 1)
        if takes_whole or takes_real:
            return takes_whole
        return (
            not is_share and self._looks_whole(name, power_law) and (self._has_number(name) or name.startswith(_COUNTS))
        )

    def _default(self, name: str) -> Any:
        return getattr(inspect.signature(self.target).parameters.get(name), "default", None)

    def _has_number(self, name: str) -> bool:
        return isinstance(self._default(name), int | float)

    def _looks_whole(self, name: str, power_law: PowerLaw) -> bool:
        if self._has_number(name):
            return isinstance(self._default(name), int)
        return power_law.order > (0, 0)

    @property
    def revision(self) -> int:
        """1 where a parameter that looks like a count is kept as a real number, and 2 where a fit or its reading rests
        on more than `predict` and one seed."""
        with contextlib.suppress(Exception):  # an estimator that cannot be built has no rows
            if _is_intricate(self._made(100)):
                return 2
        power_laws = {name: value for name, value in self.parameters.items() if isinstance(value, PowerLaw)}
        return int(
            any(
                self._looks_whole(name, power_law) != self._is_count(name, power_law, 10**12)
                for name, power_law in power_laws.items()
            )
        )

    @property
    def names_classes(self) -> bool:
        """Whether a parameter may be keyed by labels."""
        with contextlib.suppress(Exception):  # an estimator that cannot be built has no rows
            return bool(numbered_keys(self._made(100)))
        return False

    @property
    def has_seed(self) -> bool:
        nested = [value for value in self.parameters.values() if isinstance(value, Recipe)]
        return self.parameters.get("random_state") is not None or any(recipe.has_seed for recipe in nested)

    def __str__(self) -> str:
        words = [*map(str, self.arguments), *(f"{k}={v}" for k, v in self.parameters.items())]
        return f"{self.target.__name__}({', '.join(words)})"


def at_size(estimator: Any, n: int) -> Any:
    """The estimator itself, once each power law among its parameters and its members' has been set to its value."""
    for member in members(estimator):
        laws = {name: value for name, value in parameters_of(member).items() if _has_power_law(value)}
        if laws:
            member.set_params(**{name: Recipe(type(member))._at(name, value, n) for name, value in laws.items()})
    return estimator


def _has_power_law(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return any(map(_has_power_law, value.values() if isinstance(value, dict) else value))
    return isinstance(value, PowerLaw)


def recipes_in(value: Any) -> Iterator[Recipe]:
    """Those that a method or a learner holds, however it is wrapped."""
    if isinstance(value, Recipe):
        yield value
    elif is_dataclass(value) and not isinstance(value, type):
        for own in fields(value):
            yield from recipes_in(getattr(value, own.name))


def _is_intricate(estimator: Any) -> bool:
    each = [(member, parameters_of(member)) for member in members(estimator)]
    unseeded = sum(given.get("random_state", 0) is None for _, given in each)
    boosters = [given for member, given in each if is_from(member, "lightgbm", "xgboost")]
    is_native = any("seed" in given or "num_class" in given or callable(given["objective"]) for given in boosters)
    return unseeded > 1 or is_native or counts_costs(estimator)


def _kept_by_clone(estimator: Any) -> dict[str, Any] | None:
    """The attributes that `sklearn.clone` carries over beside the parameters, such as those of `set_output`."""
    from sklearn.base import clone

    try:
        cloned = clone(estimator)
    except (
        TypeError,
        RuntimeError,
        AttributeError,
        KeyError,
    ):  # its constructor alters its parameters, which we can bear
        return None
    plain = type(estimator)(**cloned.get_params(deep=False))
    return {name: value for name, value in getattr(cloned, "__dict__", {}).items() if name not in vars(plain)} or None
