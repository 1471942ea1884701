"""Figures, tables and the HTML page. Reports read tables and never fit."""

from simulate.report.content import Finding, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.options import Figures
from simulate.report.regions import plot_regions

__all__ = ["Evidence", "Figures", "Finding", "Plot", "Table", "plot_regions"]
