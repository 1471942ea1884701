"""Computing a plan, here or on a cluster. Its public names are those for measurements, jobs and rules of your own."""

from simulate.design.measurement import Job, Measurement, Rows
from simulate.design.stopping import CrossValidation, Oracle, StopRule, Validation
from simulate.design.trial import Trial

__all__ = ["CrossValidation", "Job", "Measurement", "Oracle", "Rows", "StopRule", "Trial", "Validation"]
