# Noisy squares of alternating label, for which stumps are not dense.
_target_: simulate.distributions.Checkerboard
