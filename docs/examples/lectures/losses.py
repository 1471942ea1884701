"""
Surrogate losses
================

Each loss is a function of the margin y·f(x), which is positive when the prediction is right. The 0-1 loss is the one
that we care about, and the others are easier to minimise.

.. image:: /../results/gallery/examples.losses.png
   :alt: Surrogate losses
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.losses.png"
import matplotlib.pyplot as plt
import numpy as np

from simulate.losses import Exponential, Hinge, Logistic, Quadratic, Sigmoid

margin = np.linspace(-2, 2, 401)
figure, ax = plt.subplots(figsize=(5, 3.4), layout="constrained")
ax.plot(margin, margin <= 0, color="black", label="0-1")
for loss in [Exponential(), Logistic(), Hinge(), Quadratic(), Sigmoid()]:
    ax.plot(margin, loss(margin), label=type(loss).__name__)
ax.set(xlabel="margin $y f(x)$", ylabel=r"loss $\varphi$", ylim=(-0.1, 4))
ax.legend()
figure.savefig("losses.pdf")
