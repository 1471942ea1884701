# Any scikit-learn-compatible classifier, by method.estimator._target_.
_target_: simulate.methods.Sklearn
estimator: {_target_: sklearn.linear_model.LogisticRegression}
