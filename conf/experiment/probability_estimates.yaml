# Does p̂ reach η? Boosting run long still classifies well, while its probabilities go to 0 and 1.
title: Do the probabilities reach η?
findings: simulate.experiments.probability_estimates.findings
distribution: ripley
references: false
metrics: [brier]
sweep:
  n: [64, 128, 256, 512, 1024, 2048, 4096]
  replicates: 24
measurements:
  risk: {points: 4096}
cases:
  adaboost: {method: adaboost}
  logitboost: {method: logitboost}
  long:
    learner: {name: tree, max_leaves: 32}
    sweep: {alpha: [], rounds: [500]}
    measurements:
      certainty: {_target_: simulate.experiments.measures.path.Certainty}
  random_forest: {method: {name: random_forest, trees: 50}}
  histogram: {method: {_target_: sklearn.ensemble.HistGradientBoostingClassifier}}
figures:
  labels:
    random_forest: random forest
    adaboost: AdaBoost, √n stumps
    logitboost: LogitBoost, √n stumps
    long: AdaBoost, 500 large trees
    histogram: histogram gradient boosting
