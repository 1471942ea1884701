# How often the verdict is right, on synthetic curves and on real controls of known truth.
title: Can the verdicts be trusted?
findings: simulate.experiments.verdict_calibration.findings
standard_figures: false
references: false
sweep:
  n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
  replicates: 320 # judged in separate blocks of 32
measurements: {curve: null}
cases:
  triangle: {sweep: {alpha: [0.25, 0.5, 0.75], rounds: [3, 100, 1000]}}
  checkerboard: {distribution: checkerboard}
  1-NN:
    method: {name: knn, k: 1}
    measurements: {risk: {points: 1024}}
jobs:
  synthetic: {_target_: simulate.experiments.measures.calibration.SyntheticVerdicts}
