"""The triangle of all η for three classes, coloured by what a loss's minimiser predicts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from simulate.core.arrays import Floats, floats
from simulate.losses.calibration import SIDE, Calibration
from simulate.report import sheet, style
from simulate.report.regions import SHADES

_CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def plot_calibration(found: Calibration, ax: Axes | None) -> Figure:
    with sheet.theme(into=sheet.axes_of(ax)):
        figure, (axes,) = sheet.panels(1)
        draw_triangle(axes, found.eta, found.gaps, found.witness)
        style.title(axes, found.name)
        if ax is None:
            sheet.offer_to_show(sheet.finish(figure))
    return figure


def draw_triangle(ax: Axes, eta: Floats, gaps: Floats, witness: Floats | None) -> None:
    """`gaps` must be exactly 0 where there is none. Each pixel takes the colour of the nearest η of the lattice."""
    is_inner = np.isclose(eta * SIDE, (eta * SIDE).round()).all(axis=1) & (np.diff(np.sort(eta), axis=1)[:, -1] > 1e-9)
    eta, leads = eta[is_inner], gaps[is_inner] == 0
    names = ["predicts 0", "predicts 1", "predicts 2", "several classes tie"]
    shades = [*SHADES[:3], "#8a8a8a"]
    colours = floats(list(map(to_rgb, shades)))[np.where(leads.sum(axis=1) > 1, 3, leads.argmax(axis=1))]
    across, up = np.meshgrid(np.linspace(0, 1, 300), np.linspace(0, _CORNERS[2, 1], 260))
    nearest = KDTree(eta @ _CORNERS).query(np.stack([across, up], axis=-1))[1]
    image = ax.imshow(colours[nearest], origin="lower", extent=(0, 1, 0, _CORNERS[2, 1]), interpolation="nearest")
    image.set_clip_path(ax.fill(*_CORNERS.T, facecolor="none", edgecolor="0.4", linewidth=0.6)[0])
    for name, shade in zip(names, shades, strict=True):
        ax.fill([], [], color=shade, label=name)
    for k, corner in enumerate(_CORNERS):
        middle = (_CORNERS.sum(axis=0) - corner) / 2
        ax.plot(*np.c_[_CORNERS.mean(axis=0), middle], color="black", linewidth=0.9, label="Bayes boundary")
        ax.text(corner[0], corner[1] + (0.05 if k == 2 else -0.07), rf"$\eta_{k} = 1$", ha="center", va="center")
    if witness is not None:
        ax.plot(*witness @ _CORNERS, "*", color="#b00020", markersize=7, label="a wrong class leads at no cost")
    ax.set(xlim=(-0.14, 1.14), ylim=(-0.13, 0.98), aspect="equal")
    ax.set_axis_off()
