import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from simulate.distributions import Ringnorm, Triangle
from simulate.methods.random_forest import SweptForest
from simulate.multiclass import Waveform


@pytest.mark.parametrize(
    ("P", "n", "leaf"), [(Triangle(), 3, 3), (Triangle(), 700, 1), (Ringnorm(5), 500, 9), (Waveform(), 300, 18)]
)
def test_its_shares_are_scikit_learns_to_the_last_bit(P, n, leaf, monkeypatch):
    X, y = P.sample(n, 0)
    ours, theirs = (
        kind(20, min_samples_leaf=leaf, random_state=0).fit(X, y) for kind in (SweptForest, RandomForestClassifier)
    )
    cuts = np.concatenate([tree.tree_.threshold for tree in theirs.estimators_])
    on_the_cuts = np.random.default_rng(0).choice(np.r_[cuts, np.nextafter(cuts, 9)], (2000, P.d))
    Z = np.vstack([X, P.sample(500, 1)[0], on_the_cuts])
    expected = theirs.predict_proba(Z)
    monkeypatch.delattr(RandomForestClassifier.__mro__[1], "predict_proba")  # so that ours cannot fall back on it
    assert np.array_equal(ours.predict_proba(Z), expected)


def test_rows_that_do_not_fit_are_refused_as_scikit_learn_refuses_them():
    forest = SweptForest(3).fit(*Ringnorm(5).sample(40, 0))
    with pytest.raises(ValueError, match="5 features"):
        forest.predict(np.zeros((2, 4)))
    with pytest.raises(ValueError, match="infinity"):
        forest.predict(np.full((2, 5), np.inf))
