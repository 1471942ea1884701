"""A distribution that behaves like a labelled table, so that η is known and n is unlimited."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats
from simulate.core.errors import require_count
from simulate.core.origins import revision_with_sklearn
from simulate.core.words import counted, listed
from simulate.distributions.base import Distribution, Legend
from simulate.distributions.eta_model import EtaModel
from simulate.distributions.fitted_mixture import gaps_of, mixture_of
from simulate.distributions.multiclass import Multiclass
from simulate.distributions.near_rows import near_rows
from simulate.distributions.stack import Stack


@dataclass(eq=False)
class _Joined(Multiclass):
    """X comes from one distribution, and η from a model."""

    marginal: Distribution
    model: Callable[[Floats], Floats]
    n_classes: int = 2
    risk_points = 2**15
    has_variance = True

    def __post_init__(self) -> None:
        self.d = self.marginal.d

    def eta(self, X: Floats) -> Floats:
        return self.model(self.rows(X))

    def from_uniform(self, U: Floats) -> Floats:
        return self.marginal.from_uniform(U)

    uniforms = property(attrgetter("marginal.uniforms"))
    support = property(attrgetter("marginal.support"))


@checks_types
class FromData(Distribution):
    """A model of a table. Its R* is the model's, and not the real data's.

    η is a blend of a logistic regression, boosted trees and a kernel machine, weighed on rows that they have not seen.
    X is a real row, moved a little among its neighbours. The report names the columns and rows that were left out.

    Parameters
    ----------
    path : a CSV, Excel or Parquet file, or a DataFrame. A column of text is taken as categories. Row labels are not
        features.
    label : the column with the labels. Of two, the one that sorts last is +1. More are numbered from 0 as they sort.
    max_components : if it is given, each class is instead a mixture of up to this many Gaussians, chosen by BIC.
    eta : a classifier with `predict_proba`, to give η. Unless it has been fitted already, a copy of it is fitted to the
        table.
    drop : columns to leave out.

    Attributes
    ----------
    X, y, features, classes : the real rows, their labels, and the names of the columns and of the classes.
    """

    def __init__(
        self, path: Any, label: str, max_components: int | None = None, eta: Any = None, drop: Sequence[str] | str = ()
    ) -> None:
        from simulate.adapters.labelled import Labelled  # pandas, which workers need not import

        if max_components is not None:
            require_count("max_components", max_components, most=50)
        table = Labelled.read(path, label, [drop] if isinstance(drop, str) else drop)
        self.X, self.features, self.classes = table.X, table.features, table.classes
        self.d, self.n_classes = len(self.features), len(self.classes)
        self.y: Floats = 2.0 * table.y - 1 if self.n_classes == 2 else table.y.astype(float)
        self._columns, self._remarks, self._most = table.columns, table.remarks, max_components
        order = np.lexsort([*self.X.T, table.y])  # the order of a file's rows means nothing
        self._order, X, y = order, self.X[order], table.y[order]
        with threadpool_limits(1):
            self._given = None if eta is None else EtaModel.of(eta, X, y, self.features, self.classes)
            self._distribution, self._account = self._smoothed(X, y) if max_components is None else self._mixed(X, y)

    def _smoothed(self, X: Floats, y: Any) -> tuple[Distribution, str]:
        model = self._given or Stack(X, y)
        distribution = _Joined(near_rows(X), model, self.n_classes).with_two_labels
        if not isinstance(model, Stack):
            return distribution, f"Its η is from {type(model.classifier).__name__}"
        shares = [f"{kind} ({share:.0%})" for kind, share in sorted(model.leaning.items(), key=lambda pair: -pair[1])]
        if not shares:
            return distribution, "No model predicts the labels better than chance, so its η is constant"
        return distribution, f"Its labels come from {listed(shares)}, so similar methods may look too good"

    def _mixed(self, X: Floats, y: Any) -> tuple[Distribution, str]:
        mixture, labels = mixture_of(X, y, self._most or 1)
        if coarse := {name: gap for name, gap in zip(self._columns, gaps_of(X), strict=True) if gap}:
            self._remarks.append(
                f"The model spreads these columns over the gaps between their few values: {', '.join(coarse)}."
            )
        parts = listed([f"{counted(labels.count(k), 'Gaussian')} for {name}" for k, name in enumerate(self.classes)])
        if self._given is None:
            return mixture, f"It has {parts}. Such a mixture is often far easier than the data"
        distribution = _Joined(mixture, self._given, self.n_classes).with_two_labels
        return distribution, f"It has {parts}, with η from {type(self._given.classifier).__name__}"

    def identity(self) -> object:
        """It rests on the table, and on no bit of a fit."""
        return [self.X[self._order], self.y[self._order], self._most, self._given]

    revision = property(revision_with_sklearn)

    @property
    def holds_records(self) -> bool:
        return self._most is None

    @property
    def table_legend(self) -> Legend:
        return Legend(self.features, self.classes)

    def eta(self, X: Floats) -> Floats:
        return self._distribution.eta(X)

    def from_uniform(self, U: Floats) -> Floats:
        return self._distribution.from_uniform(U)

    uniforms = property(attrgetter("_distribution.uniforms"))
    support = property(attrgetter("_distribution.support"))
    products = property(attrgetter("_distribution.products"))
    has_variance = property(attrgetter("_distribution.has_variance"))
    density_box = property(attrgetter("_distribution.density_box"))
    labelling = property(attrgetter("_distribution.labelling"))
    eta_law = property(attrgetter("_distribution.eta_law"))
    priors = property(attrgetter("_distribution.priors"))
    bayes_risk = property(attrgetter("_distribution.bayes_risk"))
    bayes_risk_se = property(attrgetter("_distribution.bayes_risk_se"))
    nearest_neighbour_risk = property(attrgetter("_distribution.nearest_neighbour_risk"))

    def remarks(self, n: int) -> Iterator[str]:
        named = listed([f"{name} ({own})" for name, own in zip(self.classes, self.labelling.names, strict=True)])
        yield (
            f"The Bayes risk of {self.bayes_risk:.2g} is that of a model fitted to {len(self.y):,} rows, and not that "
            f"of the real data. {self._account}. The classes are {named}."
        )
        yield from self._remarks
