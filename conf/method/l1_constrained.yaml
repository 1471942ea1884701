# The least φ-risk with an ℓ1 norm of at most method.gamma.
_target_: simulate.methods.L1Constrained
