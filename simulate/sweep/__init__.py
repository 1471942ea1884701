"""Measurements, jobs and stopping rules of your own. This package holds public names, and no code."""

from simulate.design.measurement import Job, Measurement, Rows
from simulate.design.stopping import CrossValidation, Oracle, StopRule, Validation
from simulate.design.trial import Trial

__all__ = ["CrossValidation", "Job", "Measurement", "Oracle", "Rows", "StopRule", "Trial", "Validation"]
