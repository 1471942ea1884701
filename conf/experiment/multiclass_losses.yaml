# Three classes under unequal costs with abstention, and under flipped labels: who reaches the best risk?
title: Which methods reach the best risk, under costs and under flips?
findings: simulate.experiments.multiclass_losses.findings
sweep:
  n: [64, 256, 1024, 4096]
  large_n: [16384, 65536, 262144, 1000000, 10000000, 100000000, 1000000000]
  alpha: [0.6]
  replicates: 32
measurements: {curve: null}
cases:
  "costs, SAMME": &costs
    distribution: &base
      name: finite_classes
      points: [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2], [2, 0], [2, 1], [2, 2]]
      eta:
        - [0.85, 0.10, 0.05]
        - [0.50, 0.35, 0.15]
        - [0.10, 0.80, 0.10]
        - [0.55, 0.40, 0.05]
        - [0.20, 0.10, 0.70]
        - [0.30, 0.45, 0.25]
        - [0.15, 0.75, 0.10]
        - [0.10, 0.25, 0.65]
        - [0.80, 0.15, 0.05]
    method: samme
    metrics: [cost]
    # To miss class 2 costs three times as much as another mistake. The last action is to abstain.
    cost: [[0, 1, 1, 0.42], [1, 0, 1, 0.42], [3, 3, 0, 0.42]]
  "costs, stumps against the rest": {<<: *costs, method: &rest {name: one_vs_rest, method: logitboost}}
  "costs, trees against the rest": {<<: *costs, method: *rest, learner: exact_tree}
  "even flips, SAMME": &even
    distribution: {name: corrupted, base: *base, flips: [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]}
    method: samme
  "even flips, trees against the rest": {<<: *even, method: *rest, learner: exact_tree}
  "uneven flips, SAMME": &uneven
    distribution: {name: corrupted, base: *base, flips: [[0.7, 0.3, 0], [0, 1, 0], [0.1, 0, 0.9]]}
    method: samme
  "uneven flips, trees against the rest": {<<: *uneven, method: *rest, learner: exact_tree}
