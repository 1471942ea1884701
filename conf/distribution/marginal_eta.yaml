# Your function distribution.eta on a scipy.stats marginal.
_target_: simulate.distributions.MarginalEta
