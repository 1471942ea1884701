# Are LightGBM and XGBoost consistent under a schedule, under a validation set, and when they are not stopped?
title: Are LightGBM and XGBoost consistent?
findings: simulate.experiments.library_boosters.findings
distribution: ripley
sweep:
  n: [64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
  max_work: 2.5e+7 # reaches t = n at n = 4,096
  alpha: [0.5, 0] # t = n stands for a booster that is not stopped
  stop: [{_target_: simulate.sweep.Validation, max_rounds: {exponent: 0.75}}]
  replicates: 16
measurements:
  risk: {points: 4096}
  curve: null
cases: # A fixed number of bins would stop the models from growing, and so hide what more rounds do.
  LightGBM:
    method: {name: staged, estimator: {_target_: lightgbm.LGBMClassifier, num_leaves: 8, max_bin: {exponent: 1}, verbose: -1}}
  XGBoost:
    method: {name: staged, estimator: {_target_: xgboost.XGBClassifier, max_depth: 3, learning_rate: 0.1, tree_method: exact}}
