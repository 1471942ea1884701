# Each loss with its H, H⁻ and ψ; the bound against fitted models; why calibration is needed.
title: How does the excess φ-risk bound the excess risk?
findings: simulate.experiments.psi_transform.findings
standard_figures: false
method: boost
sweep: {n: [256], alpha: [], rounds: [1, 4, 16, 64, 256], replicates: 32}
cases:
  exponential: {loss: exponential}
  logistic: {loss: logistic}
  quadratic: {loss: quadratic}
  truncated_quadratic: {loss: truncated_quadratic}
  hinge: {method: svm}
  sigmoid: {method: neural_net, loss: sigmoid}
  perceptron: {loss: perceptron, sweep: {n: null}} # no method will fit a loss that is not calibrated
measurements: {curve: null}
jobs:
  curves: {_target_: simulate.experiments.measures.losses.LossCurves}
  calibration: {_target_: simulate.experiments.measures.losses.Calibration}
  tight: {_target_: simulate.experiments.measures.losses.TightExamples}
figures:
  labels:
    truncated_quadratic: truncated quadratic
