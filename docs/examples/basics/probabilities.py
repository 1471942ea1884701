"""
A good classifier with poor probabilities
=========================================

The two features are correlated, and naive Bayes treats them as independent. Its boundary is still right, so its
excess risk vanishes. Its probabilities stay overconfident, so its excess Brier score does not.

.. image:: /../results/gallery/examples.probabilities.png
   :alt: A good classifier with poor probabilities
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.probabilities.png"
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from simulate import Study
from simulate.distributions import Gaussian, GaussianMixture

P = GaussianMixture([Gaussian(y, [y, y], [[2, 1.5], [1.5, 2]]) for y in (1, -1)])
methods = {"naive Bayes": GaussianNB(), "logistic regression": LogisticRegression()}
outcome = Study(P, methods, metrics=["brier"]).run()
figure = outcome.plot(["excess_risk", "excess_brier"])
figure.savefig("probabilities.pdf")
