# Listed boxes with their η and mass, and X uniform inside each.
_target_: simulate.distributions.Boxes
low: [[0.0], [1.0], [3.0]]
high: [[1.0], [2.0], [4.0]]
eta: [0.2, 0.9, 0.4]
