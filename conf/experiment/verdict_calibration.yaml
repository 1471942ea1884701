# How often the verdict is right, on synthetic curves and on real controls of known truth.
title: Can the verdicts be trusted?
findings: simulate.experiments.verdict_calibration.findings
standard_figures: false
references: limits
settle: {minutes: 4} # shared by all the cases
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
  # Real cases, whose limits are in experiments/measures/truths.csv.
  "triangle, √n": &real
    sweep: &short {n: [32, 64, 128, 256, 512, 1024, 2048, 4096], replicates: 32}
    measurements: {risk: {points: 4096}}
  "Tsybakov": {<<: *real, distribution: tsybakov}
  "triangle, a pause": {<<: *real, sweep: {<<: *short, alpha: [0.75]}}
  "noisy triangle, a pause": {<<: *real, distribution: label_noise, sweep: {<<: *short, alpha: [0.7]}}
  "stripes": {<<: *real, distribution: stripes}
  "Ripley": {<<: *real, distribution: ripley}
  "twonorm 2": {<<: *real, distribution: {name: twonorm, d: 2}}
  "twonorm 5": {<<: *real, distribution: {name: twonorm, d: 5}}
  "ringnorm 2": {<<: *real, distribution: {name: ringnorm, d: 2}}
  "Tsybakov, p = 3": {<<: *real, distribution: {name: tsybakov, p: 3}}
  "checkerboard, trees": {<<: *real, distribution: checkerboard, learner: exact_tree}
  "disc, trees": {<<: *real, distribution: disc, learner: exact_tree}
  "L2Boost": {<<: *real, method: l2boost}
  "three points": {<<: *real, distribution: finite_support}
  "ℓ1 penalty": {<<: *real, method: l1_penalized}
  "bounded steps": {<<: *real, method: bounded_step}
  "two stripes, t = 1": {<<: *real, distribution: {name: stripes, stripes: 2}, sweep: {<<: *short, alpha: [], rounds: [1]}}
  "Tsybakov, t = 1": {<<: *real, distribution: tsybakov, sweep: {<<: *short, alpha: [], rounds: [1]}}
  "diagonal, stumps": {<<: *real, distribution: {name: mease_wyner, d: 2, relevant: 2}}
  "two stripes, small ball": {<<: *real, distribution: {name: stripes, stripes: 2}, method: {name: l1_constrained, gamma: 0.5}}
  "√n-NN, triangle": {<<: *real, method: knn}
  "√n-NN, disc": {<<: *real, distribution: disc, method: knn}
  "logistic regression, twonorm": {<<: *real, distribution: {name: twonorm, d: 2}, method: {_target_: sklearn.linear_model.LogisticRegression}}
  "QDA, ringnorm": {<<: *real, distribution: {name: ringnorm, d: 2}, method: {_target_: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis}}
  "disc, stumps": {<<: *real, distribution: disc}
  "threenorm 2, stumps": {<<: *real, distribution: {name: threenorm, d: 2}}
  "threenorm 5, stumps": {<<: *real, distribution: {name: threenorm, d: 5}}
  "3×3 checkerboard, stumps": {<<: *real, distribution: {name: checkerboard, cells: 3}}
  "2×2 checkerboard, stumps": {<<: *real, distribution: checkerboard}
  "stripes, t = 2": {<<: *real, distribution: stripes, sweep: {<<: *short, alpha: [], rounds: [2]}}
  "triangle, t = 3": {<<: *real, sweep: {<<: *short, alpha: [], rounds: [3]}}
  "triangle, t = 100": {<<: *real, sweep: {<<: *short, alpha: [], rounds: [100]}}
  "triangle, t = 30": {<<: *real, sweep: {<<: *short, alpha: [], rounds: [30]}}
  "LogitBoost, t = 30": {<<: *real, method: logitboost, sweep: {<<: *short, alpha: [], rounds: [30]}}
  "triangle, t = 1000": {<<: *real, sweep: {<<: *short, alpha: [], rounds: [1000]}}
  "twonorm 2, t = 100": {<<: *real, distribution: {name: twonorm, d: 2}, sweep: {<<: *short, alpha: [], rounds: [100]}}
  "twonorm 5, t = 50": {<<: *real, distribution: {name: twonorm, d: 5}, sweep: {<<: *short, alpha: [], rounds: [50]}}
  "Ripley, t = 20": {<<: *real, distribution: ripley, sweep: {<<: *short, alpha: [], rounds: [20]}}
  "disc, 10 trees": {<<: *real, distribution: disc, learner: tree, sweep: {<<: *short, alpha: [], rounds: [10]}}
  "ringnorm 2, t = 40": {<<: *real, distribution: {name: ringnorm, d: 2}, sweep: {<<: *short, alpha: [], rounds: [40]}}
  "5-NN, triangle": {<<: *real, method: {name: knn, k: 5}}
  "15-NN, twonorm": {<<: *real, distribution: {name: twonorm, d: 2}, method: {name: knn, k: 15}}
  "logistic regression, Ripley": {<<: *real, distribution: ripley, method: {_target_: sklearn.linear_model.LogisticRegression}}
  "logistic regression, triangle": {<<: *real, method: {_target_: sklearn.linear_model.LogisticRegression}}
  "tree of depth 4, twonorm": {<<: *real, distribution: {name: twonorm, d: 2}, method: {_target_: sklearn.tree.DecisionTreeClassifier, max_depth: 4}}
  "naive Bayes, threenorm": {<<: *real, distribution: {name: threenorm, d: 2}, method: {_target_: sklearn.naive_bayes.GaussianNB}}
  "full tree, triangle": {<<: *real, method: {_target_: sklearn.tree.DecisionTreeClassifier}}
  "31-NN, Tsybakov": {<<: *real, distribution: tsybakov, method: {name: knn, k: 31}}
jobs:
  synthetic: {_target_: simulate.experiments.measures.calibration.SyntheticVerdicts}
