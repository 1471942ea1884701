# Another library's booster, by method.estimator._target_. The schedules set its rounds.
_target_: simulate.methods.Staged
estimator: {_target_: sklearn.ensemble.GradientBoostingClassifier}
