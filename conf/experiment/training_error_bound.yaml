# Training error ≤ ∏Z ≤ exp(−2Σγ²), round by round.
title: The bound on the training error
findings: simulate.experiments.training_error_bound.findings
standard_figures: false
distribution: twonorm
sweep: {n: [1000], alpha: [], rounds: [500], replicates: 16}
measurements:
  training: {_target_: simulate.experiments.measures.path.TrainingError}
  curve: null
