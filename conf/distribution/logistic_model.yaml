# Normal features, with log-odds that are linear in them.
_target_: simulate.distributions.LogisticModel
coefficients: [2.0, -1.0]
