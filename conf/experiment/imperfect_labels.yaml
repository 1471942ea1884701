# After Cannings, Fan and Samworth (2020): the excess risk with noisy labels, over that with the same sample's clean ones.
title: What do imperfect labels cost?
findings: simulate.experiments.imperfect_labels.findings
standard_figures: false
references: false # the question is the ratio, and not the limit
sweep: {n: [100, 200, 400, 800, 1600, 3200], replicates: 40, coupled: true}
measurements:
  risk: {points: 4096}
  curve: null
cases:
  clean:
    distribution: &clean
      name: gaussian_mixture
      components: [{label: 1, mean: [1.5, 0], weight: 0.9}, {label: -1, mean: [-1.5, 0], weight: 0.1}]
  constant: {distribution: {name: corrupted, base: *clean, flip_positive: 0.3, flip_negative: 0.3}}
  class-dependent: {distribution: {name: corrupted, base: *clean, flip_positive: 0.4, flip_negative: 0.1}}
  feature-dependent:
    distribution:
      name: corrupted
      base: *clean
      flip_positive: &near {_target_: simulate.experiments.measures.examples.near_the_boundary, _partial_: true}
      flip_negative: *near
grid:
  method:
    k-NN: {name: knn, k: {scale: 0.5, exponent: 0.6667}}
    SVM: {_target_: sklearn.svm.SVC}
    LDA: {_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}
baseline: {case: clean}
