"""
Early stopping of gradient descent
==================================

As in Wu, Bartlett, Telgarsky and Yu (ICML, 2025), logistic regression with 2,000 features is fitted to 1,000 points
by gradient descent. The excess risk falls for about a hundred steps, and then rises.

.. image:: /../results/gallery/examples.early_stopping.png
   :alt: Early stopping of gradient descent
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.early_stopping.png"
import numpy as np

from simulate import Study
from simulate.distributions import LogisticModel

i = np.arange(1.0, 2001)
P = LogisticModel(coefficients=1.0 * (i <= 100), variances=i**-2)
rounds = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000]
outcome = Study(P, "gradient_descent", n=[1000], rounds=rounds, replicates=8, references=False).run()
figure = outcome.plot("excess_risk", x="t")
figure.savefig("early_stopping.pdf")
