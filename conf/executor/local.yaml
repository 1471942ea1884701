# Worker processes on this machine.
_target_: simulate.sweep.executors.Local
