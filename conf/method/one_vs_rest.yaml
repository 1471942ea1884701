# The binary method.method, for each class against the rest.
_target_: simulate.multiclass.OneVsRest
method: adaboost
