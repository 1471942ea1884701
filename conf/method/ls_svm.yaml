# The quadratic loss with a Gaussian kernel.
_target_: simulate.methods.LsSvm
