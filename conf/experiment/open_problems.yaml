# What is not proved: the last round of LogitBoost, real-valued stumps, step 4's curvature, and true rates.
title: The open problems, measured
findings: simulate.experiments.open_problems.findings
sweep:
  n: [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
  alpha: [0.25]
measurements:
  descent: {_target_: simulate.experiments.measures.path.Descent}
cases:
  adaboost: {method: adaboost}
  logitboost: {method: logitboost}
  real_adaboost: {method: real_adaboost}
  l2boost: {method: l2boost}
  truncated_quadratic: {method: boost, loss: truncated_quadratic}
  tsybakov_0.25: {distribution: {name: tsybakov, p: 0.25}, measurements: {descent: null}}
  tsybakov_0.5: {distribution: {name: tsybakov, p: 0.5}, measurements: {descent: null}}
  tsybakov_1: {distribution: {name: tsybakov, p: 1}, measurements: {descent: null}}
  tsybakov_2: {distribution: {name: tsybakov, p: 2}, measurements: {descent: null}}
  tsybakov_4: {distribution: {name: tsybakov, p: 4}, measurements: {descent: null}}
figures:
  labels:
    adaboost: AdaBoost
    logitboost: LogitBoost
    real_adaboost: Real AdaBoost
    l2boost: L2Boost
    truncated_quadratic: truncated quadratic
    tsybakov_0.25: p = 0.25
    tsybakov_0.5: p = 0.5
    tsybakov_1: p = 1
    tsybakov_2: p = 2
    tsybakov_4: p = 4
