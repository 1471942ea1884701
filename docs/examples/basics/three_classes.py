"""
Three classes
=============

The three Gaussian classes have different spreads, so the best boundaries are curved. QDA can represent them, and LDA
cannot. SAMME is AdaBoost for several classes.

.. image:: /../results/gallery/examples.three_classes.png
   :alt: Three classes
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.three_classes.png"
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from simulate import Study
from simulate.multiclass import Blobs, Samme

P = Blobs(centers=[[0, 0], [2, 0], [0, 2]], cluster_std=[0.6, 1.0, 1.4])
methods = {"LDA": LinearDiscriminantAnalysis(), "QDA": QuadraticDiscriminantAnalysis(), "SAMME": Samme()}
outcome = Study(P, methods, replicates=16).run()
figure = outcome.plot("excess_risk")
figure.savefig("three_classes.pdf")
