# Any classifier that takes sample_weight, by learner.estimator._target_.
_target_: simulate.learners.SklearnLearner
estimator: {_target_: sklearn.tree.DecisionTreeClassifier, max_depth: 2}
