"""
Two methods on two distributions
================================

A study fits every method to every distribution. The figure has a panel for each distribution. A straight line is of
some use on the moons, and of none on the circles.

.. image:: /../results/gallery/examples.two_by_two.png
   :alt: Two methods on two distributions
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.two_by_two.png"
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from simulate import Study
from simulate.distributions import Circles, Moons

distributions = {"moons": Moons(0.3), "circles": Circles(0.2, factor=0.5)}
methods = {"logistic": LogisticRegression(), "tree": DecisionTreeClassifier(max_depth=3)}
outcome = Study(distributions, methods, n=[32, 64, 128, 256, 512, 1024], replicates=16).run()
figure = outcome.plot("excess_risk")
figure.savefig("two_by_two.pdf")
