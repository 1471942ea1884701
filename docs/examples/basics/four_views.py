"""
Four views of one study
=======================

One study can be drawn in many ways, without fitting anything again. Each view here goes into an Axes of an ordinary
matplotlib figure.

.. image:: /../results/gallery/examples.four_views.png
   :alt: Four views of one study
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.four_views.png"
import matplotlib.pyplot as plt

from simulate import Study

grid = {"distribution.d": [2, 5, 10]}
outcome = Study("twonorm", "knn", n=[50, 200, 800], grid=grid, references=False).run()

figure, axes = plt.subplots(2, 2, figsize=(8, 6), layout="constrained")
outcome.plot("risk", ax=axes[0, 0], title="The mean risk")
outcome.plot("train_error", stat="median", ax=axes[0, 1], title="The median training error")
outcome.plot("excess_risk", x="distribution.d", color="n", ax=axes[1, 0], title="Against the dimension")
outcome.plot("excess_risk", x="n", y="distribution.d", ax=axes[1, 1], title="A heat map")
figure.savefig("four_views.pdf")
