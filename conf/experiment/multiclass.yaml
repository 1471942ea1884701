# More than two classes: which losses are calibrated, what that does to a learning curve, and SAMME.
title: What changes with more than two classes?
findings: simulate.experiments.multiclass.findings
settle: {minutes: 2}
sweep:
  n: [128, 256, 512, 1024, 2048, 4096, 8192, 16384]
  replicates: 24
measurements:
  risk: {points: 8192}
cases:
  softmax:
    distribution: &close {name: from_eta, eta: simulate.experiments.multiclass.handover}
    method: {name: partition, loss: softmax}
  Crammer–Singer: {distribution: *close, method: {name: partition, loss: crammer_singer}}
  "SAMME, waveform": {distribution: waveform, method: samme}
  "one against the rest, waveform": {distribution: waveform, method: one_vs_rest}
  "SAMME, LED": {distribution: led, method: samme}
  "one against the rest, LED": {distribution: led, method: one_vs_rest}
jobs:
  triangles: {_target_: simulate.experiments.multiclass.Triangles}
figures:
  panel: distribution
  labels: {from_eta: three classes in one dimension}
