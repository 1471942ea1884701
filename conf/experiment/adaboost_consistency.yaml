# Does AdaBoost, stopped at t = n^(1−α), reach the Bayes risk?
title: Does early-stopped boosting reach the Bayes risk?
distribution: triangle
method: adaboost
sweep:
  n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536]
  large_n: [262144, 1000000, 5000000, 100000000]
  replicates: 64
  # t = n² and t = 3 are controls: each breaks a hypothesis of the theorem.
  alpha: [0.25, 0.5, 0.75, -1]
  rounds: [3]
  max_work: 268435456 # 2^28
figures: {animation: t}
