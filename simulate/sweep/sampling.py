"""Which cases can have their samples drawn as counts, and what that costs."""

import math

from simulate.core.declared import vouches
from simulate.counts.line import WHOLE_LINE, compiled_law
from simulate.distributions import Distribution
from simulate.methods import Boost
from simulate.methods.counted import NODE_BYTES, expected_nodes
from simulate.sweep.measurement import Measurement, Parts

MAX_FINITE = 10**15
MAX_LINE = 10**11
"""Beyond it one point weighs too little for the tie tolerance, and the tree would not fit in memory."""


def largest_size(P: Distribution) -> int:
    return MAX_LINE if P.support is None else MAX_FINITE


def obstacle(parts: Parts) -> str:
    """Why these parts need their samples as points, or nothing if counts will do."""
    P, method = parts.distribution, parts.method
    if P.support is None and (P.d > 1 or P.box_masses(WHOLE_LINE) is None):
        return "the distribution has neither a finite support nor one dimension and box masses"
    if not any(vouches(P, name) for name in (["support"] if P.support else ["products", "box_masses"])):
        return f"{type(P).__name__} changes its base class without giving masses of its own"
    if not vouches(method, "counts_obstacle"):
        return f"{type(method).__name__} is not known to depend on the sample through its counts alone"
    return method.counts_obstacle(parts.fitting[0], P.d, on_line=P.support is None)


def advice(parts: Parts, n: int) -> str:
    """What to add to the refusal of a sample that is too large as points."""
    if n > largest_size(parts.distribution) or obstacle(parts):
        return ""
    return f". Counts would do here, in far less memory: move the large sizes to sweep.large_n=[{n}]"


def can_measure(measurement: Measurement) -> bool:
    return not measurement.needs_points and vouches(measurement, "needs_points")


def rows(P: Distribution, n: int) -> int:
    """The most rows that a learner is given for a sample of counts."""
    return 1 if P.support is None else min(n, 2 * len(P.support[1]))


def seconds(parts: Parts, n: int, rounds: int) -> float:
    """A rough time for one fit to counts."""
    P, method = parts.distribution, parts.method
    if P.support is not None:
        return 2e-7 * len(P.support[1]) + method.seconds(rows(P, n), P.d, rounds, *parts.fitting)
    assert isinstance(method, Boost)
    each_node = 3e-7 if compiled_law(P) is not None else 1e-4
    return each_node * (expected_nodes(n, rounds) + 300 * math.sqrt(rounds)) + method.line_seconds(
        n, rounds, parts.fitting[1]
    )


def memory(parts: Parts, n: int, rounds: int) -> float:
    """Peak bytes of one fit to counts."""
    P = parts.distribution
    if P.support is not None:
        return 100.0 * len(P.support[1]) + parts.memory(rows(P, n), rounds)
    return 1.25 * NODE_BYTES * expected_nodes(n, rounds) + parts.method.memory(0, 1, rounds)
