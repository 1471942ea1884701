# The vote of the method.k nearest neighbours.
_target_: simulate.methods.Knn
