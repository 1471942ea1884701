"""More than two classes. Labels are 0 to K−1, and η and a score have a column for each class."""

from simulate.distributions.class_laws import (
    Blobs,
    BoxClasses,
    FiniteClasses,
    FromEta,
    GaussianClasses,
    Led,
    Waveform,
)
from simulate.distributions.multiclass import Multiclass
from simulate.losses.calibration import Calibration, calibration
from simulate.methods.one_vs_rest import OneVsRest
from simulate.methods.partition import Partition
from simulate.methods.samme import Samme

__all__ = [
    "Blobs",
    "BoxClasses",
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
