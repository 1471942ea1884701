# Samples from distribution.train, judged on distribution.test.
_target_: simulate.distributions.Shifted
train: {name: label_noise, base: triangle}
test: triangle
