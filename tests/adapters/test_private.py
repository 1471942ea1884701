"""Each use of another library's private name still means what we take it to mean."""

import functools
import gzip

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MinMaxScaler

from simulate.adapters import private


def test_scikit_learn_lists_and_checks_its_constraints():
    assert tuple in private.allowed_types(MinMaxScaler, "feature_range")
    private.validate_parameters(LogisticRegression())
    with pytest.raises(ValueError, match="'C' parameter"):
        private.validate_parameters(LogisticRegression(C=-1))


def test_lightgbm_lists_its_aliases():
    pytest.importorskip("lightgbm")
    assert "eta" in private.lightgbm_aliases()["learning_rate"]


def test_the_global_generator_and_a_cached_function_are_known():
    assert private.is_numpys_global_generator(np.random.mtrand._rand)
    assert not private.is_numpys_global_generator(np.random.RandomState())
    assert private.is_cached_function(functools.lru_cache(3)(len))
    assert not private.is_cached_function(len)


def test_slots_are_named_as_they_are_stored():
    class Slotted:
        __slots__ = ("__hidden", "shown")

    assert sorted(private.slot_names(Slotted)) == ["_Slotted__hidden", "shown"]


def test_pandas_unpacks_no_more_than_is_asked(tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"abc" * 1000))
    assert private.unpacked_bytes(tmp_path / "t.gz", 4) == b"abca"
