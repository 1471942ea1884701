# max(0, −a), which is not calibrated.
_target_: simulate.losses.Perceptron
