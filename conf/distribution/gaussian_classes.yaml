# Any number of Gaussian classes.
_target_: simulate.multiclass.GaussianClasses
means: [[0.0, 1.0], [-1.0, -0.5], [1.0, -0.5]]
