# A triangle wave of η on [0, 1]; R* = 1/4.
_target_: simulate.distributions.Triangle
