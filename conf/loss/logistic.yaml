# ln(1 + exp(−2a)).
_target_: simulate.losses.Logistic
