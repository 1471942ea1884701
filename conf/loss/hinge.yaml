# max(0, 1−a).
_target_: simulate.losses.Hinge
