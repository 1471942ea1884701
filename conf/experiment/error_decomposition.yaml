# Estimation and approximation error over the ℓ1 ball, against its radius γ and n.
title: Estimation error against approximation error
findings: simulate.experiments.error_decomposition.findings
standard_figures: false
method: {name: l1_constrained, tolerance: 1.0e-4}
grid:
  method.gamma: [0.5, 1, 2, 3, 4, 6, 8, 12]
sweep:
  n: [64, 128, 256, 512, 1024, 2048, 4096]
measurements: {curve: null}
