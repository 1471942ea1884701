"""Computing a plan, on this machine or on a cluster.

An `Executor` carries out an `Order`: it finds the tasks that the store lacks, groups them into batches, and has a
`Runner` compute each batch in a worker. `Serial`, `Local`, `Dask` and `Slurm` differ only in where that happens. Before
that, `piloting` runs the pilots, and `verify` repeats stored tasks of outside code. A distant worker gives a `Proof`
that it computes the same, and a `MemoryLimit` holds the workers of one machine together. The public names here are
those for measurements, jobs and stopping rules of your own.
"""

from simulate.design.measurement import Job, Measurement, Rows
from simulate.design.stopping import CrossValidation, Oracle, StopRule, Validation
from simulate.design.trial import Trial

__all__ = ["CrossValidation", "Job", "Measurement", "Oracle", "Rows", "StopRule", "Trial", "Validation"]
