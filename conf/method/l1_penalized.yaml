# The least φ-risk plus method.penalty times the ℓ1 norm.
_target_: simulate.methods.L1Penalized
