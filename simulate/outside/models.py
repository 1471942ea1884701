"""The one reading of another library's model: its decision, its score and its p̂.

All three are settled once, on a few points, when the model has been fitted. So what a point is called never depends on
the points that are scored with it. The model only ever gets copies, which it may overwrite.
"""

import copy
import inspect
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from simulate.core.arrays import Floats, Ints, floats
from simulate.core.classes import TWO_CLASSES, Classes, one_hot
from simulate.core.score import Linear, Quadric, Score, predict
from simulate.outside import foreign

FEW, MANY = 64, 4096
"""How many points show whether a model gives labels and probabilities, and on what scale any other numbers are."""


@dataclass(frozen=True, eq=False)
class Decisions:
    """A fitted model as a score: ±1 for two classes, and otherwise 1 in the column of the class that it predicts.

    Attributes
    ----------
    classifier, classes : the model, and those of the law.
    labels, places : the model's own labels, and the place of each among the law's classes.
    cut : for two classes, a prediction that is a number says +1 above this.
    counts_costs : whether its decisions already allow for unequal costs.
    is_guess : whether `predict` gives numbers on a scale that only their mean has suggested.
    """

    classifier: Any
    classes: Classes
    labels: list[Any]
    places: Ints
    cut: float = 0.0
    counts_costs: bool = False
    is_guess: bool = False
    only_reads = True  # since it gives the model a copy

    def answer(self, method: str, X: Floats) -> Any:
        return _answer(self.classifier, method, X)

    def __call__(self, X: Floats) -> Floats:
        if self.as_linear and inspect.unwrap(self.classifier.predict).__qualname__ == "LinearClassifierMixin.predict":
            return predict(self.as_linear(X))  # its own rule, without the checks that take most of its time
        answer = self.answer("predict", X)
        if self.classes.is_binary:
            if answer.dtype.kind in "biuf":
                return np.where(answer.ravel() > self.cut, 1.0, -1.0)
            return np.where(answer.ravel() == self._positive, 1.0, -1.0)
        if answer.size > len(X):  # a score, or a flag, for each of its classes
            return self.by_class(floats(answer), absent=float(answer.min()) - 1)
        is_label = answer.reshape(-1, 1) == np.array(self.labels)
        if not is_label.any(axis=1).all():
            raise ValueError(f"{type(self.classifier).__name__} must predict the labels 0 to {self.classes.count - 1}")
        return one_hot(self.places[is_label.argmax(axis=1)], self.classes.count)

    @property
    def _positive(self) -> Any:
        return self.labels[int(self.places.argmax())]

    def by_class(self, columns: Floats, absent: float | Floats) -> Floats:
        """A model that was told of more classes than it saw has further columns, which stand for none."""
        table = np.full((len(columns), self.classes.count), absent)
        table[:, self.places] = columns[:, : len(self.places)]
        return table

    @cached_property
    def as_linear(self) -> Linear | None:
        """Its score, for one of scikit-learn's linear classifiers whose way to predict is unchanged."""
        model = self.classifier
        methods = (inspect.unwrap(getattr(type(model), name, print)) for name in ("predict", "decision_function"))
        is_theirs = all(str(getattr(own, "__module__", "")).startswith("sklearn.") for own in methods)
        weights, offset = (getattr(model, name, None) if is_theirs else None for name in ("coef_", "intercept_"))
        if not isinstance(weights, np.ndarray) or offset is None or "predict" in vars(model):
            return None
        is_binary = self.classes.is_binary and list(self.places) == [0, 1]
        is_sound = weights.size == getattr(model, "n_features_in_", 0) and np.isfinite(weights.sum() + offset).all()
        return Linear(weights, offset) if is_binary and is_sound else None

    @property
    def as_quadric(self) -> Quadric | None:
        """Twice its log-odds, for scikit-learn's naive Bayes and QDA, whose classes are Gaussians."""
        if self.classes.is_binary and list(self.places) == [0, 1] and _keeps_the_rules(self.classifier):
            return _gaussian_log_odds(self.classifier)
        return None

    @property
    def margin(self) -> Score | None:
        """Its own real score for two classes, on a scale that only it knows; None if it has none."""
        if not self.classes.is_binary:
            return None
        if foreign.gives_raw_scores(self.classifier):
            return lambda X: floats(self.answer("predict", X)).ravel()
        if hasattr(self.classifier, "decision_function"):
            sign = 1 if self.places[-1] else -1
            return lambda X: sign * floats(self.answer("decision_function", X)).ravel()
        return None

    def ranks(self, X: Floats) -> Floats:
        """The finest order that it has. With more than two classes a p̂ comes first, as in scikit-learn's scorers."""
        if margin := self.margin:
            return margin(X)
        if isinstance(self, Probabilities):
            return self.probability(X)
        if not self.classes.is_binary:
            return self._ranks_by_class(X)
        answer = self.answer("predict", X)
        if answer.dtype.kind != "f":
            return self(X)
        return floats(answer).ravel()

    def _ranks_by_class(self, X: Floats) -> Floats:
        if foreign.is_from(self.classifier, "catboost"):  # one against all, whose chances need not sum to 1
            return self.by_class(floats(self.answer("predict_proba", X)), absent=0.0)
        if not hasattr(self.classifier, "decision_function"):
            return self(X)
        table = floats(self.answer("decision_function", X))
        if table.ndim == 1:
            table = np.c_[-table, table]
        elif foreign.scores_pairs(self.classifier):
            table = _from_pairs(table, len(self.places))
        return self.by_class(table, absent=0.0)


@np.errstate(all="ignore")
def _gaussian_log_odds(model: Any) -> Quadric | None:
    """For each class, 2 ln(prior · density) is −(x − mean)ᵀ precision (x − mean) − ln det + 2 ln prior + a constant."""
    name = type(model).__name__
    if name == "GaussianNB":
        means, priors, variances, precisions = model.theta_, model.class_prior_, model.var_, 1 / model.var_
        pulls = precisions * means
    elif name == "QuadraticDiscriminantAnalysis" and set(map(len, model.scalings_)) == {model.n_features_in_}:
        means, priors, variances = model.means_, model.priors_, floats(model.scalings_)
        precisions = floats([axes / own @ axes.T for axes, own in zip(model.rotations_, variances, strict=True)])
        pulls = np.einsum("kij,kj->ki", precisions, means)
    else:
        return None
    levels = 2 * np.log(priors) - np.log(variances).sum(axis=1) - (pulls * means).sum(axis=1)
    found = Quadric(precisions[0] - precisions[1], 2 * (pulls[1] - pulls[0]), float(levels[1] - levels[0]))
    return found if all(np.isfinite(part).all() for part in found) else None


def _from_pairs(table: Floats, count: int) -> Floats:
    """Each class's wins, from a score for each pair of classes. Their sum breaks ties, as in scikit-learn's SVC."""
    first, second = (one_hot(side, count) for side in np.triu_indices(count, 1))
    sums = table @ (first - second)
    return floats((table >= 0) @ first + (table < 0) @ second + sums / (3 * (np.abs(sums) + 1)))


class Probabilities(Decisions):
    """The same, for a model that estimates η too."""

    def probability(self, X: Floats) -> Floats:
        source = "predict_proba" if hasattr(self.classifier, "predict_proba") else "predict"
        table = floats(self.answer(source, X)).reshape(len(X), -1)
        if not self.classes.is_binary:
            is_whole = table.shape[1] == len(self.places)
            table = self.by_class(table, absent=0.0)
            if is_whole:
                return table
            return floats(table / table.sum(axis=1, keepdims=True))
        return np.clip(table[:, int(self.places.argmax()) if table.shape[1] == 2 else -1], 0, 1)


@dataclass(frozen=True, eq=False)
class OneClass:
    """The model of a sample that holds only the class at `place`."""

    classes: Classes
    place: int

    def __call__(self, X: Floats) -> Floats:
        columns = one_hot(np.full(len(X), self.place), self.classes.count)
        if not self.classes.is_binary:
            return columns
        return columns[:, 1] - columns[:, 0]


class SureOfOneClass(OneClass):
    def probability(self, X: Floats) -> Floats:
        return (1 + self(X)) / 2 if self.classes.is_binary else self(X)


def fitted(classifier: Any, X: Floats, y: Floats, classes: Classes = TWO_CLASSES, **options: Any) -> Score:
    """Fit a classifier to a sample, and read it. A small sample may lack any class, which many libraries refuse.

    Its labels are 0 to K−1, which all libraries take, unless its parameters name the label −1.
    """
    seen, numbered = np.unique(classes.indices(y), return_inverse=True)
    if len(seen) == 1:
        return _constant(classifier, classes, int(seen[0]))
    takes_signs = classes.is_binary and foreign.names_minus_one(classifier)
    labels = y if takes_signs else classes.indices(y)
    spare = copy.deepcopy(classifier) if seen[-1] >= len(seen) else None
    try:
        classifier.fit(X.copy(), labels.astype(np.int64), **options)
    except ValueError:
        if spare is None:
            raise
        spare.fit(X.copy(), numbered, **options)  # for one that takes no labels with a gap between them
        return _of_many_classes(spare, classes, list(range(len(seen))), seen, X)
    return read(classifier, classes, X, y)


def read(model: Any, classes: Classes, X: Floats, y: Floats) -> Score:
    """The score of a fitted model. `X` and `y` are its sample, or else some draws from the law."""
    name, labels = type(model).__name__, list(np.ravel(getattr(model, "classes_", [])).tolist())
    if len(labels) > classes.count:
        raise ValueError(f"{name} has {len(labels)} classes, and the distribution has {classes.count}")
    if not classes.is_binary:
        labels = labels or list(range(classes.count))
        if not set(labels) <= set(range(classes.count)):
            raise ValueError(f"{name} must predict the labels 0 to {classes.count - 1}, and not {labels}")
        return _of_many_classes(model, classes, labels, np.array(labels, np.int64), X)
    if len(labels) == 1:
        if not (y == y[0]).all() and isinstance(labels[0], str):
            raise ValueError(f"{name} has seen only the class {labels[0]}, which has no sign")
        return _constant(model, classes, int(y[0] > 0 if (y == y[0]).all() else labels[0] > 0))
    cut, is_guess = _scale(model, labels, X, y)
    places = np.argsort(np.argsort(labels)) if labels else np.arange(2)
    return with_probability(Decisions(model, classes, labels, places, cut, foreign.counts_costs(model), is_guess), X)


def _of_many_classes(model: Any, classes: Classes, labels: list[Any], places: Ints, X: Floats) -> Decisions:
    return with_probability(Decisions(model, classes, labels, places, counts_costs=foreign.counts_costs(model)), X)


def as_score(model: Any, classes: Classes, X: Floats, y: Floats) -> Score:
    """What a user's function gave for a sample."""
    if hasattr(model, "predict"):
        score = read(model, classes, X, y)
        if isinstance(score, Decisions) and lean_of_words(score, X, y) < 0:
            return replace(score, places=score.places[::-1])
        return score
    if not callable(model):
        raise TypeError(f"a method's function must give a score or a fitted classifier, not {model!r:.80}")
    return cast(Score, model)


def lean_of_words(score: Decisions, X: Floats, y: Floats) -> float:
    """For labels that are words, and so have no sign: from −1 to 1, how far the one that sorts last goes with +1."""
    if not (score.labels and isinstance(score.labels[0], str)):
        return 0.0
    ranks, y = score.ranks(X[:MANY]), y[:MANY]
    return float(np.corrcoef(ranks, y)[0, 1]) if 0 < np.ptp(ranks) < np.inf and np.ptp(y) else 0.0


def _answer(model: Any, method: str, X: Floats) -> Any:
    answer = np.asarray(getattr(model, method)(X.copy(), **foreign.prediction_options(model)))
    if answer.dtype != object:
        return answer
    return np.array(answer.tolist())


def _constant(model: Any, classes: Classes, place: int) -> Score:
    return (SureOfOneClass if hasattr(model, "predict_proba") else OneClass)(classes, place)


def _keeps_the_rules(model: Any) -> bool:
    """Whether it is known to predict its `classes_` and to give true probabilities, without being tried."""
    kind: type = type(model)
    return foreign.is_plain(kind) and not {"predict", "predict_proba"} & vars(model).keys()


def _scale(model: Any, labels: list[Any], X: Floats, y: Floats) -> tuple[float, bool]:
    """Where `predict` is cut for two classes, and whether that is a guess."""
    if not _keeps_the_rules(model) and foreign.gives_raw_scores(model):
        return 0.0, False
    if labels and (_keeps_the_rules(model) or np.isin(_answer(model, "predict", X[:FEW]), labels).all()):
        return (0.0 if isinstance(labels[0], str) else (labels[0] + labels[1]) / 2), False
    answer, y = _answer(model, "predict", X[:MANY]).ravel(), y[:MANY]
    if answer.dtype.kind not in "biuf":
        raise ValueError(f"{type(model).__name__} predicts words such as {answer[0]}, so it needs classes_")
    values = floats(answer)
    levels = np.unique(values)
    if len(levels) <= 3 and (levels == levels.round()).all():  # labels, from a model that does not list them
        return (float(levels.mean()) if len(levels) == 2 and levels[0] >= 0 else 0.0), False
    from_share, from_mean = abs(values.mean() - np.mean(y > 0)), abs(values.mean() - y.mean())
    # Least squares on the labels 0 and 1 keeps their mean, though not their range.
    if from_mean >= min(from_share, 0.05) and (are_shares(values) or from_share < 1e-6):
        return 0.5, True
    return 0.0, True


def fields_of(found: Decisions) -> dict[str, Any]:
    return {field.name: getattr(found, field.name) for field in fields(found)}


def are_shares(values: Floats) -> bool:
    return bool(((values >= -1e-6) & (values <= 1 + 1e-6)).all())


def sum_to_one(rows: Floats) -> bool:
    return bool(np.allclose(rows.sum(axis=1), 1, atol=1e-4))


def with_probability(found: Decisions, X: Floats) -> Decisions:
    """A p̂ lies in [0, 1], and its rows sum to one. Whatever else `predict_proba` may give is none."""
    model, X = found.classifier, X[:FEW]
    if not hasattr(model, "predict_proba"):
        if found.is_guess and found.cut == 0.5:
            return Probabilities(**fields_of(found))
        return found
    if _keeps_the_rules(model):
        return Probabilities(**fields_of(found))
    if foreign.gives_raw_scores(model):
        return found
    try:
        table = floats(found.answer("predict_proba", X)).reshape(len(X), -1)
    except (NotImplementedError, AttributeError):  # a wrapper that offers it whatever it wraps
        return found
    if are_shares(table) and (table.shape[1] == 1 or sum_to_one(table)):
        return Probabilities(**fields_of(found))
    return found
