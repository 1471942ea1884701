# Mease and Wyner (2008): larger trees overfit less than stumps, and both beat 1-NN.
title: Mease and Wyner's experiment, reproduced
findings: simulate.experiments.published.mease_wyner
standard_figures: false
distribution: mease_wyner
sweep: {n: [200], alpha: [], rounds: [1000], replicates: 400}
measurements:
  risk: {points: 2048}
  path: {_target_: simulate.experiments.measures.path.AlongPath, per_doubling: 1, points: 1024}
  curve: null
cases:
  trees: {learner: {name: tree, max_depth: 3}}
  stumps: {learner: {name: tree, max_depth: 1}} # split on Gini, as the paper's are
  exact_stumps: {learner: stump}
  1-NN: {method: {name: knn, k: 1}, measurements: {path: null}}
  logitboost:
    method: {name: newton_logitboost, max_response: null}
    learner: {name: tree, max_depth: 3}
    sweep: {replicates: 100}
  plain_logitboost:
    method: {_target_: simulate.experiments.measures.rounding.PlainLogitBoost}
    learner: {name: tree, max_depth: 3}
    sweep: {replicates: 100}
  capped_logitboost: {method: newton_logitboost, learner: {name: tree, max_depth: 3}, sweep: {replicates: 100}}
figures:
  labels:
    trees: AdaBoost, trees
    stumps: AdaBoost, Gini stumps
    exact_stumps: AdaBoost, exact stumps
    logitboost: Newton LogitBoost, trees
    plain_logitboost: Newton LogitBoost, trees, 1 − p by subtraction
    capped_logitboost: Newton LogitBoost, trees, |z| ≤ 4
