# Long and Servedio (2010): label noise defeats convex boosting, though a vote would do.
title: Long and Servedio's experiment, reproduced
findings: simulate.experiments.published.long_servedio
standard_figures: false
distribution: long_servedio
learner: columns
sweep: {n: [4000], alpha: [], rounds: [100], replicates: 100}
measurements:
  path: {_target_: simulate.experiments.measures.path.AlongPath, per_doubling: 1, replicates: 10}
  curve: null
cases:
  adaboost: {method: adaboost}
  logitboost: {method: logitboost}
  adaboost_without_noise: {distribution: {noise: 0}}
figures:
  labels:
    adaboost: AdaBoost
    logitboost: LogitBoost
    adaboost_without_noise: AdaBoost without noise
