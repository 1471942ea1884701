# The same schedules on many distributions, each with a dense base class, and two controls.
title: Is it consistent on every distribution?
findings: simulate.experiments.universal_consistency.findings
sweep:
  n: [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
  alpha: [0.25, 0.5]
  max_work: 8388608 # 2^23
cases:
  triangle: {distribution: triangle}
  tsybakov: {distribution: tsybakov}
  stripes: {distribution: stripes}
  ripley: {distribution: ripley}
  twonorm: {distribution: twonorm}
  ringnorm: {distribution: ringnorm}
  disc_trees: {distribution: disc, learner: exact_tree}
  checkerboard_trees: {distribution: checkerboard, learner: exact_tree}
  # Controls: a class that is not dense, and one of infinite VC dimension.
  checkerboard_stumps: {distribution: checkerboard}
  triangle_full_trees:
    learner: {name: tree, max_leaves: all}
    sweep: {alpha: [0.5]}
figures:
  labels:
    tsybakov: Tsybakov
    ripley: Ripley
    disc_trees: disc, trees
    checkerboard_trees: checkerboard, trees
    checkerboard_stumps: checkerboard, stumps
    triangle_full_trees: triangle, full trees
