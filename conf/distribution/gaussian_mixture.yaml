# Any labelled Gaussian components.
_target_: simulate.distributions.GaussianMixture
components:
  - {label: 1, mean: [1.0, 0.0], covariance: 1.0, weight: 1.0}
  - {label: -1, mean: [-1.0, 0.0], covariance: 1.0, weight: 1.0}
