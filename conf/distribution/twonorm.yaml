# Two Gaussians in 20 dimensions; R* = Φ(−2).
_target_: simulate.distributions.Twonorm
