# exp(−a) from 0 on and 1 − a below it: MadaBoost's loss.
_target_: simulate.losses.CappedExponential
