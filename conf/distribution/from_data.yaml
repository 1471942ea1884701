# A Gaussian mixture fitted to your file at distribution.path, whose labels are in distribution.label.
_target_: simulate.distributions.FromData
