"""One fit as a film, over its rounds or over the sample size. It is the only part of a report that fits anything."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.animation import FuncAnimation, writers
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from threadpoolctl import threadpool_limits

from simulate.core.arrays import Floats, Ints, floats, on_copies
from simulate.core.errors import InputError, require, suggest
from simulate.core.score import Score
from simulate.core.seeds import globals_kept
from simulate.core.trust import is_built_in
from simulate.design.case import Case, Point
from simulate.design.trial import Trial
from simulate.distributions import Distribution
from simulate.methods import Boost, Problem, Round
from simulate.methods.base import uniform
from simulate.methods.loop import PointGroups
from simulate.report import sheet, style
from simulate.report.evidence import Evidence
from simulate.report.quantities import EXCESS
from simulate.report.regions import DOTS, draw_regions
from simulate.risk.plane import pixels, profile

FRAMES, INTERVAL = 20, 450
LEGIBLE = 256
"""The default n of a film over t, at which single points can be seen."""
MAX_N, MAX_DRAWN = 20_000, 1500


class Frame(NamedTuple):
    trial: Trial
    t: int | None
    score: Score
    excess: float


class Film(FuncAnimation):
    """It plays in a notebook with a slider, and saves as a GIF with nothing else installed."""

    caption = ""

    def __init__(self, figure: Figure, draw: Callable[[int], list[Artist]], count: int) -> None:
        """`draw` sets up a frame, and returns all that differs from frame to frame."""
        super().__init__(figure, draw, count, interval=INTERVAL)
        self._figure, self._draw, self._count = figure, draw, count

    def as_gif(self, dpi: float) -> bytes:
        """What `save` gives, in a third of its time, since the axes are drawn only once."""
        canvas: Any = self._figure.canvas
        self._figure.set_dpi(dpi)
        pictures, background = [], None
        for k in range(self._count):
            moving = self._draw(k)
            for artist in moving:
                artist.set_animated(True)
            if background is None:
                with canvas.callbacks.blocked(signal="draw_event"):  # which would start it playing
                    canvas.draw()
                background = canvas.copy_from_bbox(self._figure.bbox)
            canvas.restore_region(background)
            for artist in sorted(moving, key=Artist.get_zorder):
                self._figure.draw_artist(artist)
                artist.set_animated(False)
            picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            pictures.append(picture.quantize(method=Image.Quantize.FASTOCTREE))
        file = io.BytesIO()
        pictures[0].save(file, "gif", save_all=True, append_images=pictures[1:], duration=INTERVAL, loop=0)
        return file.getvalue()

    def save(self, filename: str | Path, writer: Any = None, *arguments: Any, **options: Any) -> None:
        suffix = Path(filename).suffix.lower()
        if writer is None:
            writer = {".gif": "pillow", ".webp": "pillow", ".apng": "pillow", ".html": "html"}.get(
                suffix, rcParams["animation.writer"]
            )
        if isinstance(writer, str) and not writers.is_available(writer):
            raise InputError(
                f"save: a {suffix} file needs {writer}, which was not found. Install {writer}, or save a .gif"
            )
        super().save(filename, writer, *arguments, **options)

    def _repr_html_(self) -> str:
        return self.to_jshtml(default_mode="once")

    def __del__(self) -> None:
        """matplotlib would warn of one that was never played."""


def _points(case: Case) -> list[Point]:
    return [point for point in case.points if point.sample.has_points and point.n <= MAX_N]


def obstacle(case: Case, over: str) -> str:
    """Why this case has no film, or nothing."""
    if case.holds_records:
        return "its points may be the rows of a table"
    if not _points(case):
        return f"it has no sample of at most {MAX_N:,} points"
    for P in (point.sample.distribution for point in _points(case)):
        if P.d > 2 or (P.d == 2 and P.support is not None):
            return "a fit is drawn in one dimension, or in two if the distribution has no finite support"
    if over == "t" and not case.parts.method.has_rounds:
        return 'its method has no rounds. Use over="n"'
    if over == "n" and len({point.n for point in _points(case)}) < 2:
        return "it has only one n"
    return ""


def _frame(trial: Trial, t: int | None) -> Frame:
    score = trial.model.score(t)
    return Frame(trial, t, score, trial.evaluator(4096)(score).excess_risk)


def _frames(case: Case, over: str, points: Sequence[Point], n: int | None, replicate: int) -> list[Frame]:
    def trial_at(point: Point) -> Trial:
        return Trial(case.parts, case.seed, point.n, replicate, point.t or 0, coupled=case.sweep.coupled)

    if over == "n":
        trials = [(point, trial_at(point)) for point in points if point.schedule == points[0].schedule]
        return [_frame(trial, trial.stopping_time(point.schedule.rule, point.t)) for point, trial in trials]
    sizes = sorted({point.n for point in points})
    if n is None:
        n = max([sizes[0], *(size for size in sizes if size <= LEGIBLE)])
    require(n in sizes, "n", f"one of {sizes}", n)
    trial = trial_at(max((point for point in points if point.n == n), key=lambda point: point.t or 0))
    return [_frame(trial, int(t)) for t in np.unique(np.geomspace(1, trial.rounds, FRAMES).round())]


def _weights(trial: Trial, scores: Floats) -> Floats:
    """Those of the next round, with a mean of 1. A user's own rule for them may need its history, so φ′ stands in."""
    method, mass = trial.parts.method, uniform(trial.n)
    weights = mass
    if isinstance(method, Boost):
        margin, (learner, loss) = trial.y * scores, trial.parts.fitting
        groups = PointGroups(Problem(trial.X, trial.y, mass, learner, loss))
        state = Round(loss, margin, margin, mass, mass, 1.0, 1.0, _groups=groups)
        weights = np.abs(method.choose_weights(state) if is_built_in(type(method)) else loss.weights(margin))
    elif method.is_boosting and trial.parts.loss is None:
        weights = trial.labelling.losses(None, trial.y, scores)
    if 0 < weights.mean() < np.inf:
        return weights / float(weights.mean())
    return np.ones(trial.n)


def _places(P: Distribution) -> Floats:
    return np.sort(P.rows(P.draw(2048, np.random.default_rng(0))), axis=0)


def _draw_fit(ax: Axes, frame: Frame) -> None:
    trial, labelling = frame.trial, frame.trial.labelling
    classes = labelling.indices(trial.y)[:MAX_DRAWN]
    areas = np.clip(900 / max(len(classes), 100) * _weights(trial, on_copies(frame.score, trial.X)), 0.3, 150)
    if trial.P.d == 2:
        draw_regions(ax, trial.P, labelling.indices(labelling.predict(frame.score(pixels(trial.P, 128)[2]))))
        heights = trial.X[:MAX_DRAWN, 1]
    else:
        heights = _draw_on_line(ax, frame, classes)
    colors = np.array(DOTS)[classes % len(DOTS)]
    ax.scatter(trial.X[:MAX_DRAWN, 0], heights, areas[:MAX_DRAWN], colors, alpha=0.7, linewidths=0)
    title = f"n = {trial.n:,}"
    if frame.t is not None:
        title += f", t = {frame.t:,}"
    ax.set_title(title)


def _draw_on_line(ax: Axes, frame: Frame, classes: Ints) -> Floats:
    """Draw the score or, with more classes, the prediction. Return the heights for points of these classes."""
    P, X = frame.trial.P, _places(frame.trial.P)
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(classes))
    if rows := profile(P, frame.trial.parts.loss, frame.score, X):
        fitted, best = np.clip(rows["score"], -3, 3), np.clip(rows["optimal"], -3, 3)
        heights = 7.2 * classes - 3.6 + jitter
        ax.set(ylabel="$f(x)$, cut at ±3", ylim=(-4.3, 4.3), yticks=[-3, 0, 3])
        ax.axhline(0, color="0.8", linewidth=0.6)
    else:
        fitted, best = P.labelling.predict(frame.score(X)), P.labelling.predict(P.eta(X))
        heights = classes + 0.25 + 0.3 * jitter
        ax.set(ylabel="predicted class", yticks=range(P.labelling.count))
    ax.plot(X, fitted, color=style.color(2), linewidth=0.9, drawstyle="steps-mid")
    ax.plot(X, best, "--", color=style.INK, linewidth=0.8)
    margin = 0.02 * np.ptp(X) + 1e-9
    ax.set(xlabel="$x$", xlim=(X[0, 0] - margin, X[-1, 0] + margin))
    return floats(heights)


def animate(
    evidence: Evidence, case: Case, over: str, schedule: str | None = None, n: int | None = None, replicate: int = 0
) -> Film:
    require(over in ("t", "n"), "over", '"t" or "n"', over)
    require(over == "t" or n is None, "n", 'left out with over="n", which shows every size', n)
    if why := obstacle(case, over):
        raise InputError(f"animate: {case.label} cannot be shown, since {why}")
    points = [point for point in _points(case) if schedule in (None, point.schedule.label)]
    if not points:
        raise InputError(
            f"schedule: there is no {schedule}. {suggest(str(schedule), (s.label for s in case.schedules))}"
        )
    with threadpool_limits(1), globals_kept():
        frames = _frames(case, over, points, n, replicate)
    places = [frame.trial.n if over == "n" else frame.t or 0 for frame in frames]

    def draw(k: int) -> list[Any]:
        with sheet.theme(evidence.figures, evidence.words):
            for artist in (*fit.lines, *fit.collections, *fit.images, *fit.patches):
                artist.remove()
            _draw_fit(fit, frames[k])
        mark.set_data([places[k]], [frames[k].excess])
        return [*fit.lines, *fit.collections, *fit.images, *fit.spines.values(), fit.title, mark]

    with sheet.theme(evidence.figures, evidence.words):
        figure, (fit, risk) = sheet.panels(2, shape=0.9)
        risk.plot(places, [frame.excess for frame in frames], color=style.color(2))
        (mark,) = risk.plot([], [], "o", color="black", markersize=6, clip_on=False)
        risk.set_ylim(bottom=0)
        risk.set(xlabel=f"${over}$", ylabel=EXCESS, title="Its excess risk")
        style.scale_axes(risk, "log", "linear")
        draw(0)
        sheet.settle_layout(figure)  # so that nothing jumps from frame to frame
    film = Film(figure, draw, len(frames))
    film.caption = (
        f"One replicate, as {over} grows. Left: the fit beside the best possible, over the sample, whose points are "
        "drawn as large as their weights. Right: that fit's excess risk."
    )
    return film
