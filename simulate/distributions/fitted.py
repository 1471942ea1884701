"""A smooth law fitted to a labelled table, so that η is exact and n is unlimited."""

import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require_count
from simulate.core.words import counted
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.eta_model import EtaModel
from simulate.distributions.gaussian import Gaussian, Mixture
from simulate.distributions.products import Product

MIN_ROWS = 5
MAX_FEATURES = 500
MAX_FITTED = 20_000
"""A larger class is fitted through a random subset of this many rows."""
FEW_VALUES = 12
RIDGE = 1e-4
"""Added to each variance, in units of the feature's own, so that no component collapses onto a few rows."""


class FromData(Mixture):
    """A Gaussian mixture for each class of a table, chosen by BIC. R* is the mixture's, and not the real data's.

    A constant column, or one that is a linear function of earlier ones, is left out. One with few distinct values,
    such as 0 and 1, is first spread evenly over the gaps between them. The report names all of these.

    Parameters
    ----------
    path : a CSV or Parquet file, or a DataFrame. A column of text is taken as categories. Row labels are not features.
    label : the column with the two labels. The one that sorts last is +1.
    max_components : for each class.
    eta : a classifier with `predict_proba`, to give η in place of the mixture, which then gives only X. Unless it has
        been fitted already, a copy of it is fitted to the table.

    Attributes
    ----------
    X, y, features, classes : the real rows, their labels ±1, and the names of the columns and of the two classes.
    """

    def __init__(self, path: Any, label: str, max_components: int = 6, eta: Any = None) -> None:
        from simulate.outside.user_table import column_name, read_table  # pandas, which workers need not import

        require_count("max_components", max_components, most=50)
        label = column_name(str(label))
        table = read_table(path, [label])
        given = table.features([label])
        columns, categorical = {}, []
        for name in given:
            if (categories := table.categories(name)) is None:
                columns[name] = table.numbers(name)
            else:  # the first is told by the others
                categorical.append(name)
                kept = list(categories)[1:] or list(categories)
                columns |= {f"{name}={value}": categories[value] for value in kept}
        names = list(columns)
        if len(names) > MAX_FEATURES:
            raise InputError(f"{table.path} has {len(names)} features, above the limit of {MAX_FEATURES}")
        self.classes, self.y = table.two_classes(label)
        if (least := min(np.sum(self.y > 0), np.sum(self.y < 0))) < MIN_ROWS:
            raise InputError(f"{table.path}, column {label}: each class needs {MIN_ROWS} rows, and one has {least}")
        X = np.column_stack(list(columns.values()))
        useless = _useless(X, names)
        self.features = [name for name in names if name not in useless]
        if not self.features:
            raise InputError(f"{table.path}: every feature is constant")
        self.X = X[:, [name not in useless for name in names]]
        self.d = len(self.features)
        gaps = floats([_gap(column) for column in self.X.T])
        with threadpool_limits(1):
            self.components = tuple(_components(self.X, self.y, gaps, max_components))
            self._model = None if eta is None else EtaModel.of(eta, self.X, self.y, self.features)
        self._remarks = [table.account(self.features)]
        if categorical:
            self._remarks.append(
                f"Taken as categories, with a 0-1 column for each but the first: {', '.join(categorical)}."
            )
        for reason in dict.fromkeys(useless.values()):
            self._remarks.append(f"Left out as {reason}: {', '.join(k for k in useless if useless[k] == reason)}.")
        if coarse := [name for name, gap in zip(self.features, gaps, strict=True) if gap]:
            self._remarks.append(
                f"The model spreads these columns over the gaps between their few values: {', '.join(coarse)}."
            )

    def identity(self) -> object:
        plain = [self.X, self.y, self.components]
        return plain if self._model is None else [*plain, self._model]

    def eta(self, X: Floats) -> Floats:
        return super().eta(X) if self._model is None else self._model(self.rows(X))

    @cached_property
    def eta_law(self) -> EtaLaw:
        return super().eta_law if self._model is None else self.sampled_eta_law(2**17)

    @property
    def products(self) -> list[Product] | None:
        return super().products if self._model is None else None

    def remarks(self, n: int) -> Iterator[str]:
        negative, positive = (sum(part.label == y for part in self.components) for y in (-1, 1))
        source = "" if self._model is None else f", with η from {type(self._model.classifier).__name__}"
        yield (
            f"R* = {self.bayes_risk:.2g} is that of a model, and not of the real data: "
            f"{counted(negative, 'Gaussian')} for {self.classes[0]} (−1) and {positive} for {self.classes[1]} (+1), "
            f"fitted to {len(self.y):,} rows{source}."
        )
        yield from self._remarks


def _useless(X: Floats, names: Sequence[str]) -> dict[str, str]:
    """Why each column that no density can have is left out. With few rows, dependence is no sign of that."""
    found = {}
    basis = np.empty((len(X), 0))
    for name, column in zip(names, X.T, strict=True):
        if np.ptp(column) == 0:
            found[name] = "constant"
            continue
        rest = (column - column.mean()) / np.linalg.norm(column - column.mean())
        for _ in range(2):  # once leaves the rounding of the basis
            rest = rest - basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > 1e-6:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
        elif basis.shape[1] < len(X) - 1:
            found[name] = "a linear function of earlier columns"
    return found


def _gap(column: Floats) -> float:
    values = np.unique(column)
    return float(np.diff(values).min()) if len(values) <= min(FEW_VALUES, len(column) / 2) else 0.0


def _components(X: Floats, y: Floats, gaps: Floats, most: int) -> Iterator[Gaussian]:
    rng = np.random.default_rng(0)
    centre, spread = X.mean(axis=0), X.std(axis=0)
    for label in (-1, 1):
        rows = X[y == label]
        rows = rows[np.lexsort(rows.T)]  # the order of a file's rows means nothing
        rows = rng.permutation(rows)[:MAX_FITTED]
        model = _least_bic((rows + gaps * rng.uniform(-0.5, 0.5, rows.shape) - centre) / spread, most)
        for weight, mean, covariance in zip(model.weights_, model.means_, model.covariances_, strict=True):
            # Rounded, so that machines whose last bits differ agree on the law and its keys.
            covariance = ((covariance + covariance.T) / 2).round(7)
            scaled = covariance * (np.outer(spread, spread) if covariance.ndim == 2 else spread**2)
            yield Gaussian(
                label,
                tuple((centre + spread * mean.round(7)).tolist()),
                tuple(map(tuple, scaled.tolist())) if scaled.ndim == 2 else tuple(scaled.tolist()),
                round(float(weight * np.mean(y == label)), 9),
            )


def _least_bic(Z: Floats, most: int) -> Any:
    """Each kind of covariance gets more components while that helps, and while each has rows enough to fit."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    tried = []
    for kind, needed in (("diag", MIN_ROWS), ("full", 2 * Z.shape[1] + 2)):
        scores: list[float] = []
        for count in range(1, min(most, len(Z) // needed) + 1):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = GaussianMixture(count, covariance_type=kind, reg_covar=RIDGE, random_state=0).fit(Z)
            scores.append(model.bic(Z) if count == 1 or model.weights_.min() * len(Z) >= needed / 2 else np.inf)
            tried.append((scores[-1], model))
            if np.argmin(scores) < len(scores) - 2:
                break
    return min(tried, key=lambda pair: pair[0])[1]
