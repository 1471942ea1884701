"""
Classification with imperfect labels
====================================

After Cannings, Fan and Samworth (Biometrika, 2020), each sample is fitted with its clean labels and with noisy ones.
The figure shows the ratio of the two excess risks. Constant noise costs nearest neighbours only a bounded factor,
while the ratio for LDA keeps rising.

.. image:: /../results/gallery/examples.imperfect_labels.png
   :alt: Classification with imperfect labels
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.imperfect_labels.png"
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from simulate import Study
from simulate.distributions import Corrupted, Gaussian, GaussianMixture

P = GaussianMixture([Gaussian(1, [1.5, 0], weight=0.9), Gaussian(-1, [-1.5, 0], weight=0.1)])
labels = {"clean": P, "constant noise": Corrupted(P, 0.3, 0.3), "noise by class": Corrupted(P, 0.4, 0.1)}
methods = {"k-NN": "knn", "LDA": LinearDiscriminantAnalysis()}
outcome = Study(labels, methods, n=[100, 300, 900, 2700], coupled=True, references=False).run()
figure = outcome.plot("ratio", baseline={"distribution": "clean"}, panel="method", yscale="log")
figure.savefig("imperfect_labels.pdf")
