# Round Gaussian classes around given centres, as in scikit-learn.
_target_: simulate.multiclass.Blobs
centers: [[0.0, 2.0], [-2.0, -1.0], [2.0, -1.0]]
