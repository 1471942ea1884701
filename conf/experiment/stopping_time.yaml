# True risk along the whole path, the best t for each n, and every exponent of t from 0 to 2.
title: When should boosting stop?
findings: simulate.experiments.stopping_time.findings
standard_figures: false
sweep:
  n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]
  alpha: [0.75, 0.5, 0.25, 0, -0.25, -0.5, -0.75, -1]
  rounds: [1]
  max_work: 6.5e+9 # reaches t = n^1.5 at n = 8,192
  replicates: 24
measurements:
  path: {_target_: simulate.experiments.measures.path.AlongPath, per_doubling: 3}
  curve: null
