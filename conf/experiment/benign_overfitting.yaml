# The linear classifier of least norm that fits every noisy label, over the dimension and the strength of the signal.
title: When is it harmless to fit the noise?
findings: simulate.experiments.benign_overfitting.findings
standard_figures: false
references: false # the question is the dimension, and not the limit
distribution:
  name: corrupted
  base: {_target_: simulate.experiments.measures.examples.TwoGaussians, d: 100, signal: 2}
  flip_positive: 0.1
  flip_negative: 0.1
method: {_target_: sklearn.linear_model.RidgeClassifier, fit_intercept: false, alpha: 1.0e-8}
grid:
  distribution.base.d: [50, 100, 200, 400, 800, 1600, 3200, 6400]
  distribution.base.signal: [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0]
sweep: {n: [40], replicates: 32}
measurements: {curve: null}
figures:
  x: distribution.base.d
  y: distribution.base.signal
  labels: {distribution.base.d: {math: dimension $d$}, distribution.base.signal: {math: 'signal $\Vert\mu\Vert$'}}
