# The best number of neighbours, and the best stopping time of AdaBoost, at each n.
title: How should k and t grow with n?
findings: simulate.experiments.tuned_rates.findings
standard_figures: false
references: false # the question is the rate, and not the limit
sweep: {n: [250, 1000, 4000, 16000], replicates: 600}
measurements: {curve: null}
cases:
  neighbours:
    method: knn
    distribution:
      name: gaussian_mixture
      components: [{label: 1, mean: [1.5], weight: 0.3}, {label: -1, mean: [0], weight: 0.7}]
  AdaBoost:
    distribution: {name: twonorm, d: 5}
    measurements: {risk: {points: 4096}}
    sweep:
      alpha: []
      rounds: [16, 23, 32, 45, 64, 91, 128, 181, 256, 362, 512, 724, 1024, 1448, 2048]
      replicates: 200
grid:
  method.k: [17, 23, 33, 45, 65, 91, 129, 181, 257, 363, 513, 725, 1025, 1449, 2049, 2897, 4097]
figures: {over: method.k}
