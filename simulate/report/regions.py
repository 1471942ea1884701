"""A classifier's regions in the plane, under the Bayes boundary."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arguments import checks_types
from simulate.core.arrays import Ints, floats
from simulate.core.errors import InputError
from simulate.distributions import Distribution
from simulate.distributions.scenario import fixed_distributions
from simulate.risk.models import score_for
from simulate.risk.plane import PIXELS, pixels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHADES = ["#f6d9c0", "#c3dcee", "#c4e6d5", "#f0d2e3", "#f7efb8", "#d5d0ec", "#dedede", "#e0c8b0", "#bfe8ec", "#dbe6b3"]
DOTS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#b8a000", "#332288", "#555555", "#8c5a2b", "#2aa5b0", "#7f9420"]


def draw_regions(ax: "Axes", P: Distribution, classes: Ints) -> None:
    """`classes` has the place of the predicted class, for each pixel of a square picture."""
    from matplotlib.colors import to_rgb

    side, labelling = round(len(classes) ** 0.5), P.labelling
    across, up, _ = pixels(P, side)
    frame = (across[0], across[-1], up[0], up[-1])
    picture = floats(list(map(to_rgb, SHADES)))[classes.reshape(side, side) % len(SHADES)]
    ax.imshow(picture, origin="lower", extent=frame, aspect="auto", interpolation="nearest")
    centres = pixels(P, 2 * PIXELS)[2]
    eta = labelling.columns(floats(P.eta(centres)))
    for k in range(1, eta.shape[1]):  # the first class's boundary is among the others'
        lead = eta[:, k] - np.delete(eta, k, axis=1).max(axis=1)
        if lead.min() < 0 < lead.max():
            grids = (values.reshape(2 * PIXELS, -1) for values in (*centres.T, lead))
            ax.contour(*grids, [0], colors="black", linewidths=0.9)
            ax.plot([], [], color="black", linewidth=0.9, label="Bayes boundary")
    for name, shade in zip(labelling.names, SHADES, strict=False):
        ax.fill([], [], color=shade, label=f"predicts {name}")
    ax.set(xlabel="$x_1$", ylabel="$x_2$", xlim=frame[:2], ylim=frame[2:], box_aspect=1)


@checks_types
def plot_regions(
    P: Distribution, model: Any, X: ArrayLike | None = None, y: ArrayLike | None = None, *, ax: "Axes | None" = None
) -> "Figure":
    """Where a fitted model predicts each label, with the Bayes boundary over it.

    Parameters
    ----------
    P : a distribution in two dimensions whose η is known everywhere.
    model : a fitted classifier, or a function of X.
    X, y : a sample to draw too.
    ax : matplotlib axes to draw in; by default a new figure's.
    """
    from simulate.report import sheet

    P = fixed_distributions(P).test
    if P.d != 2 or P.support is not None:
        raise InputError("P: regions are drawn for a distribution in two dimensions that has no finite support")
    with sheet.theme(into=sheet.axes_of(ax)):
        figure, (axes,) = sheet.panels(1)
        labelling = P.labelling
        scores = floats(score_for(P, model)(pixels(P, 2 * PIXELS)[2]))
        draw_regions(axes, P, labelling.indices(labelling.predict(scores)))
        if X is not None:
            points = P.rows(floats(X))
            labels = np.zeros(len(points)) if y is None else np.asarray(y)
            places = np.unique(labels, return_inverse=True)[1] + labelling.count - len(np.unique(labels))
            axes.scatter(points[:, 0], points[:, 1], s=4, linewidths=0, c=np.array(DOTS)[places % len(DOTS)])
        if ax is None:
            sheet.offer_to_show(sheet.finish(figure))
    return figure
