# How far from the best possible rate are early stopping, neighbours and a forest?
title: How far from the minimax rate is early stopping?
findings: simulate.experiments.minimax_rates.findings
references: false # the question is the rate, and not the limit
sweep:
  n: [64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
  alpha: [0.25, 0.5, 0.75]
  replicates: 24
measurements:
  risk: {points: 2048}
  curve: null
cases:
  "d = 1, β = 1, a = 0": {distribution: hypercube}
  "d = 1, β = ½, a = 1": {distribution: {name: hypercube, smoothness: 0.5, margin: 1}}
  "d = 2, β = 1, a = 0": {distribution: {name: hypercube, d: 2}, learner: tree}
  "d = 2, β = 2, a = ½": {distribution: {name: hypercube, d: 2, smoothness: 2, margin: 0.5}, learner: tree}
grid:
  method: [adaboost, knn, {name: random_forest, trees: 20}]
