# How often the verdict is right, on synthetic curves and on real controls of known truth.
title: Can the verdicts be trusted?
findings: simulate.experiments.verdict_calibration.findings
standard_figures: false
references: limits
sweep:
  n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
  replicates: 96 # judged in separate blocks of 32
measurements: {curve: null}
cases:
  triangle: {sweep: {alpha: [0.25, 0.5, 0.75], rounds: [3, 100, 1000]}}
  checkerboard: {distribution: checkerboard}
  1-NN:
    method: {name: knn, k: 1}
    measurements: {risk: {points: 1024}}
  # Real cases, whose limits are in experiments/measures/truths.csv.
  "triangle, √n": &real
    sweep: &short {n: [32, 64, 128, 256, 512, 1024, 2048, 4096], replicates: 16}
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
  # Small positive limits and their slow rivals, in 1 to 20 dimensions.
  "LDA, unequal spreads 1":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [1.0], covariance: 1.0, weight: 0.5}, {label: -1, mean: [-1.0], covariance: 2.5, weight: 0.5}]}
    method: {_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}
  "LDA, unequal spreads 5":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [0.447, 0.447, 0.447, 0.447, 0.447], covariance: 1.0, weight: 0.5}, {label: -1, mean: [-0.447, -0.447, -0.447, -0.447, -0.447], covariance: 1.15, weight: 0.5}]}
    method: {_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}
  "logistic regression, unequal spreads 2":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [0.707, 0.707], covariance: 1.0, weight: 0.5}, {label: -1, mean: [-0.707, -0.707], covariance: 1.2, weight: 0.5}]}
    method: {_target_: sklearn.linear_model.LogisticRegression}
  "logistic regression, unequal spreads 10":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316], covariance: 1.0, weight: 0.5}, {label: -1, mean: [-0.316, -0.316, -0.316, -0.316, -0.316, -0.316, -0.316, -0.316, -0.316, -0.316], covariance: 1.06, weight: 0.5}]}
    method: {_target_: sklearn.linear_model.LogisticRegression}
  "logistic regression, unequal spreads 20":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224, 0.224], covariance: 1.0, weight: 0.5}, {label: -1, mean: [-0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224, -0.224], covariance: 1.1, weight: 0.5}]}
    method: {_target_: sklearn.linear_model.LogisticRegression}
  "naive Bayes, correlated 2":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [1, 0.5], covariance: [[1, 0.3], [0.3, 1]], weight: 0.5}, {label: -1, mean: [-1, -0.5], covariance: [[1, 0.3], [0.3, 1]], weight: 0.5}]}
    method: {_target_: sklearn.naive_bayes.GaussianNB}
  "naive Bayes, correlated 3":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [0.8, 0.4, 0.5], covariance: [[1, 0.2, 0], [0.2, 1, 0.1], [0, 0.1, 1]], weight: 0.5}, {label: -1, mean: [-0.8, -0.4, -0.5], covariance: [[1, 0.2, 0], [0.2, 1, 0.1], [0, 0.1, 1]], weight: 0.5}]}
    method: {_target_: sklearn.naive_bayes.GaussianNB}
  "nearer centroid, unequal priors":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [0.5, 0.5, 0.5, 0.5], covariance: 1.0, weight: 0.54}, {label: -1, mean: [-0.5, -0.5, -0.5, -0.5], covariance: 1.0, weight: 0.46}]}
    method: {_target_: sklearn.neighbors.NearestCentroid}
  "63-NN, Tsybakov": {<<: *real, distribution: tsybakov, method: {name: knn, k: 63}}
  "31-NN, twonorm 1": {<<: *real, distribution: {name: twonorm, d: 1}, method: {name: knn, k: 31}}
  "tree of depth 6, twonorm":
    <<: *real
    distribution: {name: twonorm, d: 2}
    method: {_target_: sklearn.tree.DecisionTreeClassifier, max_depth: 6}
  "√n-NN, ringnorm 20": {<<: *real, distribution: {name: ringnorm, d: 20}, method: knn}
  "√n-NN, ringnorm 8": {<<: *real, distribution: {name: ringnorm, d: 8}, method: knn}
  "√n-NN, twonorm 20": {<<: *real, distribution: {name: twonorm, d: 20}, method: knn}
  "ln n-NN, Ripley": {<<: *real, distribution: ripley, method: {name: knn, k: {exponent: 0, log_exponent: 1}}}
  "n^0.3-NN, Mease–Wyner 5": {<<: *real, distribution: {name: mease_wyner, d: 5}, method: {name: knn, k: {exponent: 0.3}}}
  "SVM, disc": {<<: *real, distribution: disc, method: svm}
  "QDA, ringnorm 10":
    <<: *real
    sweep: {<<: *short, n: [64, 128, 256, 512, 1024, 2048, 4096]} # each class needs more points than dimensions
    distribution: {name: ringnorm, d: 10}
    method: {_target_: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis}
  "logistic regression, twonorm 20":
    <<: *real
    distribution: {name: twonorm, d: 20}
    method: {_target_: sklearn.linear_model.LogisticRegression}
  "LDA, noisy twonorm 10":
    <<: *real
    distribution: {name: label_noise, base: {name: twonorm, d: 10}, noise: 0.2}
    method: {_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}
  "noisy twonorm 10": {<<: *real, distribution: {name: label_noise, base: {name: twonorm, d: 10}, noise: 0.1}}
  "noisy twonorm 5": {<<: *real, distribution: {name: label_noise, base: {name: twonorm, d: 5}, noise: 0.15}}
  "noisy twonorm 20": {<<: *real, distribution: {name: label_noise, base: {name: twonorm, d: 20}, noise: 0.1}}
  "L2Boost, twonorm 5": {<<: *real, distribution: {name: twonorm, d: 5}, method: l2boost}
  "L2Boost, twonorm 10": {<<: *real, distribution: {name: twonorm, d: 10}, method: l2boost}
  "LogitBoost, noisy twonorm 3":
    <<: *real
    distribution: {name: label_noise, base: {name: twonorm, d: 3}, noise: 0.2}
    method: logitboost
  "subsamples, noisy twonorm 4":
    <<: *real
    distribution: {name: label_noise, base: {name: twonorm, d: 4}, noise: 0.1}
    method: {name: adaboost, subsample: 0.5}
  "Gentle AdaBoost, unequal correlations":
    <<: *real
    distribution: {name: gaussian_mixture, components: [{label: 1, mean: [0.7, 0.7], covariance: [[1, 0.15], [0.15, 1]], weight: 0.5}, {label: -1, mean: [-0.7, -0.7], covariance: 1.0, weight: 0.5}]}
    method: gentle_adaboost
  "validation by loss, noisy twonorm 3":
    <<: *real
    distribution: {name: label_noise, base: {name: twonorm, d: 3}, noise: 0.1}
    sweep: {<<: *short, alpha: [], stop: [{_target_: simulate.sweep.Validation, criterion: loss}]}
  "triangle, t = 300": {<<: *real, sweep: {<<: *short, alpha: [], rounds: [300]}}
  "twonorm 3, t = 100": {<<: *real, distribution: {name: twonorm, d: 3}, sweep: {<<: *short, alpha: [], rounds: [100]}}
  "twonorm 20": {<<: *real, distribution: {name: twonorm, d: 20}}
  "ringnorm 10, a slow schedule": {<<: *real, distribution: {name: ringnorm, d: 10}, sweep: {<<: *short, alpha: [0.7]}}
  "nested spheres": {<<: *real, distribution: nested_spheres}
  "L2Boost, noisy twonorm 2":
    <<: *real
    distribution: {name: label_noise, base: {name: twonorm, d: 2}, noise: 0.2}
    method: l2boost
  "validation, Ripley": {<<: *real, distribution: ripley, sweep: {<<: *short, alpha: [], stop: [validation]}}
  "subsamples, triangle": {<<: *real, method: {name: adaboost, subsample: 0.5}}
  "shrinkage, Tsybakov": {<<: *real, distribution: {name: tsybakov, p: 3}, method: {name: adaboost, shrinkage: 0.1}}
jobs:
  synthetic: {_target_: simulate.experiments.measures.calibration.SyntheticVerdicts}
