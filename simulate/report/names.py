"""What a curve is called, in plain text and typeset: the same in every figure and table."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import pandas as pd

from simulate.core.columns import PARTS
from simulate.core.numerals import size
from simulate.methods.base import NO_SCHEDULE
from simulate.report.options import Figures, Math, spelling

_NAMES = {
    "adaboost": "AdaBoost", "logitboost": "LogitBoost", "l2boost": "L2Boost", "madaboost": "MadaBoost",
    "real_adaboost": "Real AdaBoost", "gentle_adaboost": "Gentle AdaBoost", "newton_logitboost": "Newton LogitBoost",
    "marginal_boost": "AdaBoost*", "boost": "boosting", "bounded_step": "bounded steps",
    "l1_constrained": "ℓ1 constraint", "l1_penalized": "ℓ1 penalty", "svm": "SVM", "ls_svm": "LS-SVM", "knn": "k-NN",
    "neural_net": "neural network", "random_forest": "random forest", "mease_wyner": "Mease–Wyner",
    "long_servedio": "Long–Servedio", "tsybakov": "Tsybakov", "ripley": "Ripley", "nested_spheres": "nested spheres",
    "pure_noise": "pure noise", "label_noise": "label noise", "gaussian_mixture": "Gaussian mixture",
    "finite_support": "finite support", "from_data": "fitted to data", "exact_tree": "exact tree",
    "half_space": "half-space", "real_stump": "real-valued stump", "truncated_quadratic": "truncated quadratic",
    "capped_exponential": "capped exponential", "cv": "cross-validation", "samme": "SAMME", "led": "LED",
    "one_vs_rest": "one against the rest",
}  # fmt: skip
_POWER = re.compile(r"(\bn|\(ln n\))\^(-?\d+(?:\.\d+)?(?:e-\d+)?|\([\w/+()]+\))")
"""A power of n or of ln n, as a schedule or a `PowerLaw` writes it."""


@dataclass(frozen=True)
class Name:
    """Words, each as plain text and, if it has a formula, as matplotlib's mathtext."""

    words: tuple[tuple[str, str | None], ...] = ()

    @classmethod
    def of(cls, label: object) -> "Name":
        """Anything but a name or `Math` is plain text."""
        if isinstance(label, Name):
            return label
        return cls(((str(label), label.mathtext if isinstance(label, Math) else None),))

    def __str__(self) -> str:
        return ", ".join(shortened(plain) if mathtext else plain for plain, mathtext in self.words)

    def __add__(self, other: "Name") -> "Name":
        return Name(tuple(dict.fromkeys(self.words + other.words)))


def _exponent(written: str) -> str:
    """One with many digits becomes the simple fraction that it stands for, or else is rounded."""
    if written.startswith("(") or (digits := len(Decimal(written).as_tuple().digits)) < 4:
        return written
    fraction = Fraction(written).limit_denominator(24)
    return (
        f"({fraction})"
        if math.isclose(fraction, float(written), rel_tol=5 * 10.0**-digits)
        else f"{float(written):.6g}"
    )


def shortened(label: str) -> str:
    """With n^(1/3) for n^0.33333333333333."""
    return _POWER.sub(lambda power: f"{power[1]}^{_exponent(power[2])}", label)


def typeset(label: str) -> Name:
    """A label that we wrote, with its powers raised. A schedule such as t = n^0.5 is wholly mathematics."""

    def raised(power: re.Match[str]) -> str:
        exponent = _exponent(power[2])
        exponent = exponent[1:-1] if exponent.startswith("(") else exponent
        return power[1].replace("ln", r"\ln") + f"^{{{exponent}}}"

    if re.fullmatch(r"t = (\d+|n(\^[\d.]+)?)", label):
        return Name(((label, f"${_POWER.sub(raised, label)}$"),))
    if _POWER.search(label) and not re.search(r"[$\\]", label):
        return Name(((label, _POWER.sub(lambda power: f"${raised(power)}$", label)),))
    return Name.of(label)


def _label(key: object, figures: Figures) -> Name | None:
    """The user's label for a value or a key."""
    labels = {spelling(own): label for own, label in figures.labels.items()}
    return Name.of(labels[spelling(key)]) if spelling(key) in labels else None


def display(value: object, figures: Figures, *, as_given: bool = False) -> Name:
    """The names of our own components are respelt for print, and never one that the user gave."""
    text = spelling(value)
    return _label(value, figures) or (Name.of(text) if as_given else typeset(_NAMES.get(text, text)))


def key_name(key: str, figures: Figures, others: Iterable[str] = ()) -> Name:
    """A grid's key by its last word, unless one of the `others` ends in that too."""
    last = key.rpartition(".")[2]
    if any(other != key and other.rpartition(".")[2] == last for other in others):
        last = key
    return _label(key, figures) or Name.of(last)


def _equation(key: Name, value: Name) -> Name:
    ((left, left_tex),), ((right, right_tex),) = key.words, value.words
    sides = [tex or plain.replace("$", r"\$") for plain, tex in ((left, left_tex), (right, right_tex))]
    return Name(((f"{left} = {right}", " = ".join(sides) if left_tex or right_tex else None),))


def name_of(curve: Mapping[Any, Any], names: Sequence[str], figures: Figures) -> Name:
    """A curve's values of some factors. A grid's key is named too, as in d = 2."""

    def shown(name: str) -> Name:
        is_ours = name == "schedule" or (name in PARTS and name not in str(curve.get("as_given")))
        return display(curve[name], figures, as_given=not is_ours)

    found = Name()
    for name in (name for name in names if pd.notna(curve[name]) and curve[name] != ""):
        value = curve[name]
        speaks_alone = name in (*PARTS, "title", "case") or (isinstance(value, str) and "." not in name)
        if isinstance(value, Name):
            found += value
        elif name == "schedule" and value == NO_SCHEDULE and not _label(value, figures):
            # That says nothing, so the method is named instead.
            stand_in = "title" if pd.notna(curve["title"]) else "method"
            if pd.notna(curve[stand_in]) and {"method", stand_in}.isdisjoint(names):
                found += shown(stand_in)
        elif speaks_alone or _label(value, figures):
            found += shown(name)
        else:
            text = size(value) if name == "n" else spelling(value)
            found += _equation(key_name(name, figures, map(str, curve)), typeset(text))
    return found


def column(names: Iterable[Name]) -> Any:
    """As a DataFrame takes them."""
    return list(names)
