"""Figures, tables and sentences, and the page that holds them.

`Evidence` is a study's tables with its verdicts. A report is a list of items made from it: `Finding`s, `Chart`s,
`Plot`s and `Table`s. `figures` yields the standard ones, an experiment's `findings` yields its own, and `page` writes
them into the folder. One engine draws every `Chart`, and `plotting` describes its steps.
"""

from simulate.report.content import Chart, Finding, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.options import Figures, Math
from simulate.report.regions import plot_regions

__all__ = ["Chart", "Evidence", "Figures", "Finding", "Math", "Plot", "Table", "plot_regions"]
