# Everything in one process, for a debugger.
_target_: simulate.sweep.executors.Serial
