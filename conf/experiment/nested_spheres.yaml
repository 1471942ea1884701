# Hastie, Tibshirani and Friedman's figure 10.2: 400 stumps on nested spheres.
title: Boosted stumps on nested spheres, reproduced
findings: simulate.experiments.published.nested_spheres
standard_figures: false
distribution: nested_spheres
sweep: {n: [2000], alpha: [], rounds: [1, 400], replicates: 100}
measurements:
  path: {_target_: simulate.experiments.measures.path.AlongPath, points: 2048}
  curve: null
cases:
  discrete: {method: adaboost}
  discrete_gini: {learner: {name: tree, max_depth: 1}}
  real: {method: real_adaboost}
figures:
  labels: {discrete: exact stumps, discrete_gini: Gini stumps, real: real-valued stumps}
