# How far validation and cross-validation boost, and how close they come to the oracle.
title: Can the data say when to stop?
findings: simulate.experiments.data_driven_stopping.findings
sweep:
  n: [32, 64, 128, 256, 512, 1024, 2048]
  stop: [validation, cv, oracle]
cases:
  triangle: {distribution: triangle}
  tsybakov: {distribution: tsybakov}
  ripley: {distribution: ripley}
  twonorm: {distribution: {name: twonorm, d: 5}}
measurements: {curve: null}
figures:
  labels:
    tsybakov: Tsybakov
    ripley: Ripley
