# Boosting's ℓ1 margin against the optimum, and against the SVM's ℓ2 margin.
title: Boosting and the support vector machine
findings: simulate.experiments.boosting_vs_svm.findings
standard_figures: false
distribution: twonorm
sweep: {n: [100], alpha: [], rounds: [25000], replicates: 16}
cases:
  adaboost: {method: adaboost}
  marginal_boost: {method: {name: marginal_boost, nu: 0.02}}
measurements:
  path: {_target_: simulate.experiments.measures.path.AlongPath, points: 1024}
  optimum: {_target_: simulate.experiments.measures.svm.OptimalMargin}
  curve: null
jobs:
  cycling: {_target_: simulate.experiments.measures.examples.Cycling}
  dimension: {_target_: simulate.experiments.measures.svm.MarginsByDimension}
  cost: {_target_: simulate.experiments.measures.svm.Cost}
figures:
  labels:
    adaboost: AdaBoost
    marginal_boost: AdaBoost*
