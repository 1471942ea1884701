# One crossing of η = ½ on [0, 1], with noise exponent 1/p.
_target_: simulate.distributions.Tsybakov
