"""
The bound on the training error
===============================

AdaBoost's training error is at most the product of the normalisers Z of its rounds, which falls exponentially as long
as each round beats chance (Freund and Schapire, 1997). The error reaches zero long before the bound forces it to.

.. image:: /../results/gallery/examples.training_error.png
   :alt: The bound on the training error
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.training_error.png"
import matplotlib.pyplot as plt

from simulate.distributions import Twonorm
from simulate.estimator import BoostingClassifier
from simulate.theory import training_bounds

X, y = Twonorm().sample(1000, 0)
model = BoostingClassifier(n_rounds=500).fit(X, y)
bounds, rounds = training_bounds(model.errors_), range(1, 501)
figure, ax = plt.subplots(figsize=(5, 3.4), layout="constrained")
ax.plot(rounds, bounds.exponential, label=r"$\exp(-2 \sum \gamma_t^2)$")
ax.plot(rounds, bounds.product, label=r"$\prod Z_t$")
ax.plot(rounds, [(predicted != y).mean() for predicted in model.staged_predict(X)], label="training error")
ax.set(xlabel="round $t$", xscale="log")
ax.set_yscale("symlog", linthresh=1e-3)  # one point in 1,000
ax.legend()
figure.savefig("training_error.pdf")
