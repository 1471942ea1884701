# LDA and the nearer centroid where d grows with n, beside their closed forms; and stumps with d = n.
title: What happens when the dimension grows with n?
findings: simulate.experiments.high_dimension.findings
sweep:
  n: [64, 128, 256, 512, 1024, 2048]
  replicates: 48
measurements:
  risk: {points: 2048}
  curve: null
cases:
  "LDA, d = n/4":
    distribution: &quarter {name: twonorm, d: {scale: 0.25, exponent: 1}}
    method: &lda {_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis, solver: lsqr}
  "centroid, d = n/4":
    distribution: *quarter
    method: &centroid {_target_: sklearn.neighbors.NearestCentroid}
  "LDA, d = √n":
    distribution: &root {name: twonorm, d: {exponent: 0.5}}
    method: *lda
  "centroid, d = √n": {distribution: *root, method: *centroid}
  "stumps, 3 of d = n":
    distribution: {name: twonorm, d: {exponent: 1}, relevant: 3}
    sweep: {replicates: 16}
