"""
Four distributions in the plane
===============================

Each panel shows a sample of 300 points. The shading is the prediction of the Bayes rule, which is +1 wherever η(x) is
above ½.

.. image:: /../results/gallery/examples.distributions.png
   :alt: Four distributions in the plane
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.distributions.png"
import matplotlib.pyplot as plt

from simulate.distributions import Checkerboard, Circles, Moons, Ripley
from simulate.report import plot_regions

figure, axes = plt.subplots(1, 4, figsize=(10, 3), layout="constrained")
for ax, P in zip(axes, [Moons(0.3), Circles(0.2, 0.5), Ripley(), Checkerboard()], strict=True):
    plot_regions(P, lambda X, P=P: P.eta(X) - 0.5, *P.sample(300, 0), ax=ax)
    ax.set_title(f"{type(P).__name__}\nBayes risk {P.bayes_risk:.3f}", fontsize=10)
figure.savefig("distributions.pdf")
