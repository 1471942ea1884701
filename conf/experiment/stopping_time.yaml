# True risk along the whole path, the best t for each n, and every exponent of t from 0 to 2.
title: When should boosting stop?
findings: simulate.experiments.stopping_time.findings
standard_figures: false
sweep:
  n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]
  large_n: [16384, 65536, 262144, 1000000]
  max_large_seconds: 10 # reaches t = n^1.5 at n = 16,384, t = n^1.25 at 65,536 and t = n at a million
  alpha: [0.75, 0.5, 0.25, 0, -0.25, -0.5, -0.75, -1]
  rounds: [1]
  max_work: 6.5e+9 # reaches t = n^1.5 at n = 8,192
  replicates: 24
measurements:
  path: {_target_: simulate.experiments.measures.path.AlongPath, per_doubling: 3}
  curve: null
