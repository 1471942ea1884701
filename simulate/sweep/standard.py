"""The standard measurements, under the names that config files use."""

from simulate.design.standard import FittedCurve, TrueRisk

__all__ = ["FittedCurve", "TrueRisk"]
