"""The base classes of measurements and jobs, and the arguments of a `Trial`."""

from simulate.design.measurement import Job, Measurement, Rows, as_columns
from simulate.design.trial import Trial
from simulate.samples import Sampling
from simulate.samples.parts import Parts

__all__ = ["Job", "Measurement", "Parts", "Rows", "Sampling", "Trial", "as_columns"]
