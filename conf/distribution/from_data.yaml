# A model of your table at distribution.path, whose labels are in distribution.label.
_target_: simulate.distributions.FromData
