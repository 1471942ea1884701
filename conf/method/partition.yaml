# The minimiser of method.loss, a loss of several classes, in each cell of a grid.
_target_: simulate.multiclass.Partition
