# The hinge loss with a Gaussian kernel.
_target_: simulate.methods.Svm
