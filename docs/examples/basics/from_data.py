"""
A distribution fitted to real data
==================================

The breast cancer table of Wolberg, Street and Mangasarian has 569 rows. A distribution that is fitted to it can be
sampled at any size. The Bayes risk in the figure is that of this model, and not that of the real data.

.. image:: /../results/gallery/examples.from_data.png
   :alt: A distribution fitted to real data
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.from_data.png"
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from simulate import Study
from simulate.distributions import FromData

P = FromData(load_breast_cancer(as_frame=True).frame, "target")
methods = {"AdaBoost": "adaboost", "LDA": LinearDiscriminantAnalysis()}
outcome = Study(P, methods, n=[100, 300, 1000, 3000], replicates=8, references=False).run()
figure = outcome.plot("risk")
figure.savefig("from_data.pdf")
