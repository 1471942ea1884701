# Your function distribution.eta, with a column for each of any number of classes.
_target_: simulate.multiclass.FromEta
