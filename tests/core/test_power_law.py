import mpmath
import pytest

from simulate.core import InputError, PowerLaw


def test_rounds_are_the_exact_ceiling():
    sizes = [*range(1, 300), *(2**k for k in range(9, 27)), *(10**k for k in range(3, 8)), 3**10, 10**6 + 1]
    with mpmath.workdps(60):
        for alpha in ["0.1", "0.2", "0.25", "0.3", "0.5", "0.6", "0.7", "0.75", "0.8", "0.9", "0", "-0.5"]:
            for n in sizes:
                exact = int(mpmath.ceil(mpmath.mpf(n) ** (1 - mpmath.mpf(alpha)) - mpmath.mpf("1e-40")))
                assert PowerLaw(exponent=1 - float(alpha)).ceil(n) == exact, (alpha, n)


def test_a_law_reads_as_its_formula():
    assert str(PowerLaw(2, -0.5, 1)) == "2·n^-0.5·(ln n)"
    assert str(PowerLaw(1)) == "1"


@pytest.mark.parametrize("scale", [0, -1, float("nan"), float("inf")])
def test_a_bad_scale_is_refused(scale):
    with pytest.raises(InputError, match="scale"):
        PowerLaw(scale)
