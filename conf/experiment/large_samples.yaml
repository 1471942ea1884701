# On to n = 10⁹, where a fixed t levels off and the theorem's schedules go on.
title: What a billion points show
settle: {minutes: 1} # the limit of t = 1000 is small, and takes a larger cloud
sweep:
  n: [100, 1000, 10000]
  large_n: [100000, 1000000, 10000000, 100000000, 1000000000]
cases:
  AdaBoost: {method: adaboost, sweep: {alpha: [0.25, 0.5, 0.75], rounds: [30, 1000]}}
  LogitBoost: {method: logitboost, sweep: {alpha: [0.5], rounds: [30]}}
