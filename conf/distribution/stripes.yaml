# Noisy bands across the unit square.
_target_: simulate.distributions.Stripes
