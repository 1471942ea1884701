"""Figures, tables and the HTML page. Reports read tables and never fit."""

from simulate.report.content import Evidence, Finding, Plot, Table

__all__ = ["Evidence", "Finding", "Plot", "Table"]
