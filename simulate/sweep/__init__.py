"""Cases, measurements and jobs, and the running and storing of them."""

from simulate.sweep.measurement import Job, Measurement, Rows, Trial
from simulate.sweep.stopping import CrossValidation, Oracle, StopRule, Validation

__all__ = ["CrossValidation", "Job", "Measurement", "Oracle", "Rows", "StopRule", "Trial", "Validation"]
