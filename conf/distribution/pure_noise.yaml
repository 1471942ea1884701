# Labels that do not depend on X.
_target_: simulate.distributions.PureNoise
