# Boosting with steps of at most method.max_step.
_target_: simulate.methods.BoundedStep
