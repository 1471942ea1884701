# Any distribution.base with its labels flipped in training only.
_target_: simulate.distributions.Corrupted
base: tsybakov
