# SVM, LS-SVM, L2Boost, LogitBoost and a network, with nearest neighbours as controls.
title: Do the other large-margin methods reach the Bayes risk?
findings: simulate.experiments.comparison.findings
sweep:
  n: [32, 64, 128, 256, 512, 1024, 2048, 4096]
measurements:
  risk: {points: 4096}
cases:
  svm: {method: svm}
  ls_svm: {method: ls_svm}
  l2boost: {method: l2boost}
  logitboost: {method: logitboost}
  neural_net: {method: neural_net}
  1-NN: {method: {name: knn, k: 1}}
  root-n-NN: {method: knn}
figures:
  labels:
    svm: SVM
    ls_svm: LS-SVM
    l2boost: L2Boost
    logitboost: LogitBoost
    neural_net: neural network
    root-n-NN: √n-NN
