# The five steps of the consistency proof, each measured beside its bound.
title: The proof, step by step
findings: simulate.experiments.proof_steps.findings
standard_figures: false
sweep:
  n: [64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536]
  alpha: [0.5]
measurements:
  risk: {kappa: "${measurements.proof.kappa}"}
  proof: {_target_: simulate.experiments.measures.proof.ProofSteps, kappa: 0.2} # below α/2
  curve: null
