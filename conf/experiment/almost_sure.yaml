# AdaBoost along single growing samples, beside a control that is not consistent.
title: Does the risk converge along one growing sample?
findings: simulate.experiments.almost_sure.findings
sweep:
  coupled: true
  n: [16, 23, 32, 45, 64, 91, 128, 181, 256, 362, 512, 724, 1024, 1448, 2048, 2896, 4096, 5793, 8192, 11585, 16384, 23170, 32768, 46341, 65536]
  alpha: [0.25]
  rounds: [3]
  replicates: 100
measurements: {curve: null}
