# A Slurm job array, and a job that reports after it.
_target_: simulate.sweep.slurm.Slurm
options: {}
