"""What would make a figure unfit for a paper."""

import itertools
import re

from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.text import Text


def shown_texts(figure):
    """Those that are drawn. An axis also keeps the labels of ticks beyond its ends."""
    hidden = set()
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            low, high = low - 1e-9 * abs(low), high + 1e-9 * abs(high)
            used = axis.get_major_ticks() + axis.get_minor_ticks()
            for tick in {*axis.majorTicks, *axis.minorTicks}:
                if not (ax.axison and tick in used and low <= tick.get_loc() <= high):
                    hidden |= {tick.label1, tick.label2}
    return [
        text for text in figure.findobj(Text) if text.get_visible() and text.get_text().strip() and text not in hidden
    ]


def look_of(key):
    if not isinstance(key, Line2D):
        return id(key)
    pattern = key._unscaled_dash_pattern if key.get_linestyle() != "None" else None
    return (
        to_hex(key.get_color()),
        str(key.get_marker()).replace("None", ""),
        str(pattern),
        str(key.get_markerfacecolor()),
        key.get_linewidth() > 2,
    )


def faults(figure):
    figure.draw_without_rendering()
    boxes = {text: text.get_window_extent().padded(-0.003 * figure.dpi) for text in shown_texts(figure)}
    found = []
    for text, box in boxes.items():
        if not (figure.bbox.contains(box.x0, box.y0) and figure.bbox.contains(box.x1, box.y1)):
            found.append(f"clipped: {text.get_text()}")
        if "^" in re.sub(r"(?<!\\)\$.*?\$", "", text.get_text()):
            found.append(f"raw caret: {text.get_text()}")
    for first, second in itertools.combinations(boxes, 2):
        are_slanted = first.get_rotation() % 90 and second.get_rotation() % 90
        if boxes[first].overlaps(boxes[second]) and not are_slanted:
            found.append(f"overlap: {first.get_text()} and {second.get_text()}")
    for legend in figure.legends:
        keys = [look_of(key) for key in legend.legend_handles]
        found += [
            f"looks like another key: {text.get_text()}"
            for text, key in zip(legend.get_texts(), keys, strict=True)
            if keys.count(key) > 1
        ]
    return found
