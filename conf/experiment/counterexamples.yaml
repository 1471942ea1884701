# Known failures, found again from nothing but a method and a family; and two open questions.
title: Is there a distribution on which the method fails?
findings: simulate.experiments.counterexamples.findings
standard_figures: false
sweep: {n: null}
jobs:
  stumps:
    _target_: &refuting simulate.experiments.searches.Refuting
    title: Stumps in the plane
    subject: {_target_: simulate.methods.AdaBoost}
    family: {_target_: simulate.adversary.Atoms}
  l2boost:
    _target_: *refuting
    title: L2Boost, additive log-odds
    subject: {_target_: simulate.methods.L2Boost}
    family: &additive {_target_: simulate.adversary.Atoms, shape: additive}
  additive:
    _target_: *refuting
    title: AdaBoost, additive log-odds
    subject: {_target_: simulate.methods.AdaBoost}
    family: *additive
  long_servedio:
    _target_: *refuting
    title: A half-space with 10% noise
    subject: {_target_: simulate.study.Setup, learner: {_target_: simulate.learners.Columns}}
    family: {_target_: simulate.adversary.Atoms, shape: halfspace, noise: 0.1}
  logistic:
    _target_: *refuting
    title: Logistic regression
    subject: {_target_: sklearn.linear_model.LogisticRegression}
    family: &patches {_target_: simulate.adversary.Patches}
  naive_bayes:
    _target_: *refuting
    title: Naive Bayes
    subject: {_target_: sklearn.naive_bayes.GaussianNB}
    family: *patches
  tree:
    _target_: *refuting
    title: A tree of depth 2
    subject: {_target_: sklearn.tree.DecisionTreeClassifier, max_depth: 2}
    family: *patches
  greedy_trees:
    _target_: *refuting
    title: Greedy trees with d + 1 leaves
    subject: {_target_: simulate.study.Setup, learner: {_target_: simulate.learners.Tree}}
    family: {_target_: simulate.adversary.Atoms, points: 9}
  newton:
    _target_: *refuting
    title: Newton LogitBoost, additive log-odds
    subject: {_target_: simulate.methods.NewtonLogitBoost}
    family: *additive
  nearest: {_target_: simulate.experiments.searches.WorstNeighbours, k: 1}
  three_nearest: {_target_: simulate.experiments.searches.WorstNeighbours, k: 3}
