"""
The functions H and ψ
=====================

At a point where the label is +1 with probability η, H(η) is the least expected loss of any score. H⁻(η) is the least
for a score of the wrong sign. Their gap gives the function ψ in the bound ψ(excess risk) ≤ excess φ-risk, of
Bartlett, Jordan and McAuliffe (JASA, 2006).

.. image:: /../results/gallery/examples.psi_transform.png
   :alt: The functions H and ψ
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.psi_transform.png"
import matplotlib.pyplot as plt
import numpy as np

from simulate.losses import Exponential, Hinge, Logistic

grid = np.linspace(0, 1, 201)
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
for k, loss in enumerate([Exponential(), Logistic(), Hinge()]):
    left.plot(grid, loss.optimal_risk(grid), color=f"C{k}")
    left.plot(grid, loss.wrong_sign_risk(grid), color=f"C{k}", dashes=(3 + 2 * k, 4))
    right.plot(grid, loss.psi(grid), color=f"C{k}", label=type(loss).__name__)
left.set(xlabel=r"$\eta$", title=r"$H(\eta)$, solid, and $H^-(\eta)$, dashed")
right.set(xlabel=r"excess risk $\theta$", title=r"$\psi(\theta)$")
right.legend()
figure.savefig("psi_transform.pdf")
