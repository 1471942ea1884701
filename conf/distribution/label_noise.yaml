# Any distribution.base with its labels flipped at random.
_target_: simulate.distributions.LabelNoise
base: triangle
