# A sine wave of η on a Gaussian X.
_target_: my.wave
frequency: 2.0
