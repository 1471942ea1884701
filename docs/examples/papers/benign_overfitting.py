"""
Benign overfitting
==================

The linear classifier of least norm fits all 40 training labels, although a tenth of them are flipped. As Chatterji
and Long (JMLR, 2021) proved for the maximum-margin classifier, the risk is still small where the dimension is far
above n and the signal is strong.

.. image:: /../results/gallery/examples.benign_overfitting.png
   :alt: Benign overfitting
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.benign_overfitting.png"
from simulate.experiments.measures.examples import TwoGaussians  # the classes N(μ, I) and N(−μ, I)
from sklearn.linear_model import RidgeClassifier

from simulate import Study
from simulate.distributions import Corrupted

grid = {"distribution.base.d": [50, 100, 200, 400, 800, 1600], "distribution.base.signal": [1, 2, 3, 4, 6]}
P, interpolator = Corrupted(TwoGaussians(), 0.1, 0.1), RidgeClassifier(alpha=1e-8, fit_intercept=False)
outcome = Study(P, interpolator, n=[40], grid=grid, references=False).run()
labels = {"distribution.base.d": "dimension", "distribution.base.signal": "length of μ"}
figure = outcome.plot("risk", x="distribution.base.d", y="distribution.base.signal", labels=labels)
figure.savefig("benign_overfitting.pdf")
