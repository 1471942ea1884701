"""
Margins keep growing
====================

After the training error has reached zero, further rounds still raise the smallest margins. Schapire, Freund, Bartlett
and Lee (Annals of Statistics, 1998) used that to explain why the test error keeps falling.

.. image:: /../results/gallery/examples.margins.png
   :alt: Margins keep growing
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.margins.png"
import matplotlib.pyplot as plt

from simulate.distributions import NestedSpheres
from simulate.estimator import BoostingClassifier
from simulate.learners import Tree

X, y = NestedSpheres().sample(2000, 0)
model = BoostingClassifier(n_rounds=1000, learner=Tree(8)).fit(X, y)
figure, ax = plt.subplots(figsize=(5, 3.4), layout="constrained")
for t in (10, 100, 1000):
    ax.ecdf(model.margins(X, y, t), label=f"$t = {t}$")
ax.axvline(0, color="grey", linewidth=0.8)
ax.set(xlabel="normalised margin", ylabel="share of the training points below it")
ax.legend()
figure.savefig("margins.pdf")
