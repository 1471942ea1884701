"""A classifier's regions in the plane, under the Bayes boundary."""

from typing import TYPE_CHECKING, Any

import numpy as np

from simulate.core.arrays import Bools, floats
from simulate.core.errors import InputError
from simulate.distributions import Distribution
from simulate.risk.models import as_score
from simulate.risk.plane import PIXELS, pixels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHADES = {"predicts −1": "#f6d9c0", "predicts +1": "#c3dcee"}


def draw_regions(ax: "Axes", P: Distribution, positive: Bools) -> None:
    """`positive` says where the classifier predicts +1, for each pixel of a square picture."""
    from matplotlib.colors import ListedColormap

    side = round(len(positive) ** 0.5)
    across, up, _ = pixels(P, side)
    frame = (across[0], across[-1], up[0], up[-1])
    shades = ListedColormap(list(SHADES.values()))
    ax.imshow(
        positive.reshape(side, side),
        shades,
        vmin=0,
        vmax=1,
        origin="lower",
        extent=frame,
        aspect="auto",
        interpolation="nearest",
    )
    centres = pixels(P, 2 * PIXELS)[2]
    eta = floats(P.eta(centres))
    if eta.min() < 0.5 < eta.max():
        ax.contour(
            *(values.reshape(2 * PIXELS, -1) for values in (*centres.T, eta)), [0.5], colors="black", linewidths=0.9
        )
        ax.plot([], [], color="black", linewidth=0.9, label="Bayes boundary")
    for words, shade in SHADES.items():
        ax.fill([], [], color=shade, label=words)
    ax.set(xlabel="$x_1$", ylabel="$x_2$", xlim=frame[:2], ylim=frame[2:], box_aspect=1)


def plot_regions(P: Distribution, model: Any, X: Any = None, y: Any = None, *, ax: "Axes | None" = None) -> "Figure":
    """Where a fitted model predicts each label, with the Bayes boundary over it.

    Parameters
    ----------
    P : a distribution in two dimensions whose η is known everywhere.
    model : a fitted classifier, or a function of X.
    X, y : a sample to draw too.
    ax : matplotlib axes to draw in; by default a new figure's.
    """
    from simulate.report import style

    if P.d != 2 or P.support is not None:
        raise InputError("P: regions are drawn for a distribution in two dimensions that has no finite support")
    with style.theme():
        figure, (axes,) = style.panels(1) if ax is None else (ax.figure, [ax])
        draw_regions(axes, P, floats(as_score(model)(pixels(P, 2 * PIXELS)[2])) > 0)
        if X is not None:
            is_positive = np.ones(len(X), bool) if y is None else np.asarray(y) == np.unique(y)[-1]
            axes.scatter(
                P.rows(X)[:, 0],
                P.rows(X)[:, 1],
                s=4,
                linewidths=0,
                c=np.where(is_positive, style.PALETTE[0], style.PALETTE[3]),
            )
        if ax is None:
            style.legend(figure)  # type: ignore[arg-type]
    return figure  # type: ignore[return-value]
