# Listed points with their η and mass.
_target_: simulate.distributions.FiniteSupport
points: [[0.0], [1.0], [2.0]]
eta: [0.2, 0.9, 0.4]
