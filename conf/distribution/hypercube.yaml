# The distributions, one for each n, on which no method beats the minimax rate.
_target_: simulate.distributions.Hypercube
