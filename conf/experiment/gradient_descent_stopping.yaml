# Gradient descent on logistic regression with d > n: the risk falls and then rises with t.
title: Does early stopping help gradient descent?
findings: simulate.experiments.gradient_descent_stopping.findings
distribution: {_target_: simulate.experiments.measures.examples.decaying_spectrum, d: 2000, relevant: 100}
method: gradient_descent
references: false # the question is t, and not the limit
sweep:
  n: [1000]
  alpha: []
  rounds: [1, 2, 4, 7, 12, 21, 37, 66, 117, 204, 356, 621, 1082, 1887, 3290, 5736, 10000]
  replicates: 32
measurements: {curve: null}
figures: {x: t, labels: {gradient_descent: gradient descent}}
