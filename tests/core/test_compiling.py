import os
import subprocess
import sys

import pytest

FITS = """
import numpy as np
from simulate.distributions import Twonorm
from simulate.learners import HalfSpace, Stump, Tree
from simulate.losses import CappedExponential, Exponential, Logistic, Quadratic
from simulate.methods import Boost, Problem

for d, learner, loss in [
    *((5, Stump(), loss) for loss in (Logistic(), Quadratic(), CappedExponential(), Exponential())),
    (5, Tree(6), Logistic()),
    (2, HalfSpace(), Exponential()),
]:
    X, y = Twonorm(d).sample(1001, np.random.default_rng(0))
    print(Boost().fit(Problem(X, y, np.full(1001, 1 / 1001), learner, loss, rounds=40)).steps.tolist())
"""


@pytest.mark.soak
def test_the_process_that_compiles_the_kernels_gets_the_same_bits_as_one_that_loads_them(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiling, loading = (
        subprocess.check_output([sys.executable, "-c", FITS], env=environment, text=True).splitlines() for _ in range(2)
    )
    assert any(tmp_path.rglob("*.nbc"))
    assert len(compiling) == 6
    assert compiling == loading
