# Early stopping, bounded steps, an ℓ1 constraint and an ℓ1 penalty, on the same samples.
title: Four ways to regularise boosting
findings: simulate.experiments.comparison.findings
sweep:
  n: [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
cases:
  early_stopping: {method: adaboost}
  bounded_step: {method: bounded_step}
  l1_constrained: {method: l1_constrained}
  l1_penalized: {method: l1_penalized}
figures:
  labels:
    bounded_step: bounded steps
    l1_constrained: ℓ1 constraint
    l1_penalized: ℓ1 penalty
    early_stopping: early stopping
