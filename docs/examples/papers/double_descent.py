"""
Double descent
==============

Ridge classification is fitted to 400 points from two Gaussian classes. With a small penalty, the risk peaks where the
dimension equals n, and then falls again. The experiment ``double_descent`` adds the asymptotic formula of Dobriban
and Wager (Annals of Statistics, 2018).

.. image:: /../results/gallery/examples.double_descent.png
   :alt: Double descent
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.double_descent.png"
from sklearn.linear_model import RidgeClassifier

from simulate import Study

grid = {"distribution.d": [40, 120, 200, 280, 360, 400, 440, 560, 800, 1200], "method.alpha": [0.4, 4, 40, 400]}
outcome = Study("twonorm", RidgeClassifier(fit_intercept=False), n=[400], grid=grid, references=False).run()
labels = {"distribution.d": "dimension", "method.alpha": "penalty"}
figure = outcome.plot("risk", x="distribution.d", xscale="linear", labels=labels)
figure.savefig("double_descent.pdf")
