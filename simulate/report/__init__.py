"""Figures, tables and sentences, and the page that holds them.

`Evidence` is a study's tables with its verdicts. A report is a list of items made from it: `Finding`s, `Plot`s and
`Table`s. `figures` yields the standard ones, an experiment's `findings` yields its own, and `page` writes them into the
folder. `layout` gives each curve its panel and colour, and `style` holds the look that all figures share.
"""

from simulate.report.content import Finding, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.options import Figures
from simulate.report.regions import plot_regions

__all__ = ["Evidence", "Figures", "Finding", "Plot", "Table", "plot_regions"]
