# Ridge classification on Gaussian classes against d/n, for several penalties, beside its asymptotic risk.
title: Does the risk descend twice as the dimension grows?
findings: simulate.experiments.double_descent.findings
standard_figures: false
references: false # the question is d/n, and not the limit
distribution: {name: twonorm, d: {scale: 1, exponent: 1}}
method: {_target_: sklearn.linear_model.RidgeClassifier, fit_intercept: false, alpha: {scale: 1, exponent: 1}}
grid:
  distribution.d.scale: [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.4, 1.7, 2.0, 2.5, 3.0]
  method.alpha.scale: [0.001, 0.01, 0.1, 1.0]
sweep: {n: [400], replicates: 32}
measurements: {curve: null}
figures:
  x: distribution.d.scale
  xscale: linear
  labels: {distribution.d.scale: {math: d/n}, method.alpha.scale: {math: '\lambda'}}
