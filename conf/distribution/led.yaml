# Ten classes: digits on a noisy display of seven segments.
_target_: simulate.multiclass.Led
