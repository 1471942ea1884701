"""The samples and the fits of a pilot. They depend on the case and the size alone, and not on the study's seed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from simulate.adapters.reading import Reading, UnreadableError
from simulate.adapters.recipe import recipes_in
from simulate.core.arrays import Floats, on_copies
from simulate.core.classes import TWO_CLASSES
from simulate.core.clock import restart_timeout
from simulate.core.score import Ranked, Score
from simulate.core.seeds import call_seeded, generator
from simulate.core.trust import is_built_in
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods.base import Method, Model, Problem, uniform
from simulate.methods.reading import fit_and_read
from simulate.methods.wrapper import Wrapper

Result = TypeVar("Result")

SIZE = 256
"""The sample size that a pilot prefers."""
POINTS = 1024
"""How many fresh points a fit is read at."""
MOST_SAMPLES = 12
ROUNDS = 100
"""The most rounds of an ordinary fit."""


def needs_pilot(method: Method, learner: Learner | None) -> bool:
    """Whether these hold code that is not ours."""
    inner = _innermost(method)
    is_users_learner = learner is not None and not is_built_in(type(learner))
    return inner.gives_users_score or is_users_learner or bool([*recipes_in(inner), *recipes_in(learner)])


def _innermost(method: Method) -> Method:
    return _innermost(method.method) if isinstance(method, Wrapper) else method


class Draw(NamedTuple):
    """A sample; and fresh points, with η at each."""

    number: int
    X: Floats
    y: Floats
    fresh: Floats
    eta: Floats


class Pilot:
    """Fits one case at one size. Of a wrapper it fits the method inside, to one class against the rest.

    Attributes
    ----------
    has_loss : whether the method's score is on the scale of `loss`, which is otherwise a stand-in.
    P, n, rounds : the distribution of the samples, their size, and the most rounds that the case asks for.
    ignores_labels : whether the score turned out to learn nothing at this size, so that a larger one may tell more.
    """

    def __init__(
        self, method: Method, learner: Learner, loss: Loss, P: Distribution, n: int, rounds: int, *, has_loss: bool
    ) -> None:
        self.method, self.learner, self.loss, self.has_loss = _innermost(method), learner, loss, has_loss
        self.P, self.n, self.rounds = P, n, rounds
        self.classes = P.labelling if self.method is method else TWO_CLASSES
        self.ignores_labels = False

    def _draw(self, number: int) -> Draw:
        P, rng = self.P, generator(0, self.n, number)
        X, y = call_seeded(partial(P.sample, self.n, rng), number)
        fresh = P.sample(min(POINTS, max(2**22 // P.d, 64)), rng)[0]
        eta = P.eta(fresh.copy())
        if self.classes.is_binary and not P.labelling.is_binary:
            likeliest = int(eta.mean(axis=0).argmax())
            y, eta = np.where(y == likeliest, 1.0, -1.0), eta[:, likeliest]
        return Draw(number, X, y, fresh, eta)

    def _draws(self) -> Iterator[Draw]:
        """Those that hold every class come first."""
        poorer = []
        for draw in map(self._draw, range(MOST_SAMPLES)):
            if len(np.unique(draw.y)) == self.classes.count:
                yield draw
            else:
                poorer.append(draw)
        yield from sorted(poorer, key=lambda draw: -len(np.unique(draw.y)))

    def call(self, work: Callable[[], Result], draw: Draw) -> Result:
        """Every call for one draw has the same global random numbers, and a timeout of its own."""
        restart_timeout()
        return call_seeded(work, draw.number)

    def fit(self, draw: Draw, reading: Reading, *stops: int) -> Model:
        """A fit that serves each of `stops`."""
        stops = stops or (min(self.rounds, ROUNDS),)

        def fit() -> Model:
            sample, rng = (draw.X, draw.y, uniform(len(draw.y))), generator(1, draw.number)
            problem = Problem(*sample, self.learner, self.loss, max(stops), rng, None, self.classes, stops, reading)
            return fit_and_read(self.method, problem)

        return self.call(fit, draw)

    def fits(self, reading: Reading) -> Iterator[tuple[Draw, Model]]:
        """Each sample on which the method works, with its fit. If there is none, the first failure is raised."""
        failure, has_worked = None, False
        for draw in self._draws():
            try:
                model = self.fit(draw, reading)
            except UnreadableError:
                raise
            except Exception as error:  # a small sample may lack what the method needs
                failure = failure or error
            else:
                has_worked = True
                yield draw, model
        if failure and not has_worked:
            raise failure

    def values(self, score: Score, draw: Draw) -> Floats:
        """The finest values that a score has at the fresh points."""
        return self.call(partial(on_copies, score.ranks if isinstance(score, Ranked) else score, draw.fresh), draw)
