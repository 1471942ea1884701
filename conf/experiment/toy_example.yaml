# Ten points over three rounds of AdaBoost, for a lecture slide.
title: AdaBoost on ten points
findings: simulate.experiments.toy_example.findings
sweep: {n: null}
jobs:
  toy: {_target_: simulate.experiments.measures.examples.ToyRounds}
