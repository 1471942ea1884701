"""The pilot: a few small fits that decide how a case's outside code is read, before any work is spent on it.

| question | how it is answered | where |
|---|---|---|
| What is the scale of an undeclared score, and which label is +1? | By fits to opposite labels. | `scales` |
| Has its p̂ already counted the costs? | By its parameters, or by the mean of p̂. | `weights` |
| Does a fit repeat? | It is made twice under one seed. | `checks` |
| Is stage t of a long fit the fit of t rounds? | Both are made. | `checks` |
| Is our copy of an estimator the user's model? | Both are fitted. | `checks` |

A `Pilot` makes the fits, and `decide` turns the answers into a `Reading`, which every fit of the case follows. Where an
answer is not plain it raises `UnreadableError`, with the remedy. Any other exception means that the method does not
work at this size.
"""

from dataclasses import replace

from simulate.adapters.reading import UNDECIDED, Reading
from simulate.core.seeds import globals_kept
from simulate.pilot import checks, scales, weights
from simulate.pilot.fits import SIZE, Pilot, needs_pilot

__all__ = ["SIZE", "Pilot", "decide", "needs_pilot"]


def decide(pilot: Pilot, *, asks_costs: bool = False) -> Reading:
    """With `asks_costs`, a metric will cut the p̂ at a cost, so a p̂ that has counted the costs unseen is refused."""
    with globals_kept():
        draw, model = next(pilot.fits(UNDECIDED))
        reading = scales.reading_of(pilot, draw, model.score())
        model = pilot.fit(draw, reading)
        reading = replace(reading, counts_costs=weights.has_counted_costs(pilot, draw, model.score()))
        checks.require_plain(pilot, draw, model, reading)
        if not checks.repeats(pilot, draw, model, reading):
            reading = replace(reading, repeats=False)
        else:  # these compare two fits
            checks.require_true_stages(pilot, draw, model, reading)
            checks.require_true_copies(pilot, draw, reading)
        if asks_costs:
            weights.require_known_weights(pilot, reading)
        return reading
