# Listed points, with the probabilities of any number of classes.
_target_: simulate.multiclass.FiniteClasses
points: [[0.0], [1.0]]
eta: [[0.25, 0.35, 0.4], [0.1, 0.7, 0.2]]
