"""More than two classes. Labels are 0 to K−1, and η and a score have a column for each class."""

from simulate.multiclass import risks  # noqa: F401  # which registers the evaluator
from simulate.multiclass.calibrating import Calibration, calibration
from simulate.multiclass.laws import FiniteClasses, FromEta, GaussianClasses, Led, Multiclass, Waveform
from simulate.multiclass.one_vs_rest import OneVsRest
from simulate.multiclass.partition import Partition
from simulate.multiclass.samme import Samme

__all__ = [
    "Calibration",
    "FiniteClasses",
    "FromEta",
    "GaussianClasses",
    "Led",
    "Multiclass",
    "OneVsRest",
    "Partition",
    "Samme",
    "Waveform",
    "calibration",
]
