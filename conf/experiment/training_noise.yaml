# Labels flipped in training only, and a covariate shift, beside the limits that they should leave.
title: What if the training data come from another distribution than the test data?
findings: simulate.experiments.training_noise.findings
settle: {minutes: 3}
sweep:
  n: [128, 256, 512, 1024, 2048, 4096, 8192, 16384]
measurements:
  risk: {points: 4096}
cases:
  "equal flips":
    distribution: {name: corrupted, base: tsybakov, flip_positive: 0.2, flip_negative: 0.2}
  "unequal flips":
    distribution: {name: corrupted, base: tsybakov, flip_positive: 0.3, flip_negative: 0.1}
  "no shift":
    distribution: &test {name: boxes, low: [0, 1, 2], high: [1, 2, 3], eta: [0.9, 0.1, 0.9], mass: [1, 9, 10]}
  "covariate shift":
    distribution: {name: shifted, train: {<<: *test, mass: [10, 9, 1]}, test: *test}
grid:
  method: [adaboost, knn, sklearn]
figures:
  color: method
  labels: {sklearn: logistic regression, knn: √n-NN}
