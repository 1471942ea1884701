"""Cases, measurements and jobs, and the running and storing of them."""

from simulate.sweep.measurement import Job, Measurement, Rows, Trial

__all__ = ["Job", "Measurement", "Rows", "Trial"]
