# AdaBoost for any number of classes.
_target_: simulate.multiclass.Samme
