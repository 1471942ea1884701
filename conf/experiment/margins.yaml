# The risk keeps falling after the training error is zero; margins, and both generalisation bounds.
title: Why boosting goes on improving
findings: simulate.experiments.margins.findings
standard_figures: false
distribution: nested_spheres
learner: {name: tree, max_leaves: 8}
sweep: {n: [2000], alpha: [], rounds: [1024], replicates: 32}
measurements:
  risk: {points: 4096}
  path: {_target_: simulate.experiments.measures.path.AlongPath, points: 4096}
  margins: {_target_: simulate.experiments.measures.path.MarginDistribution}
  bounds: {_target_: simulate.experiments.measures.path.GeneralisationBounds}
  curve: null
