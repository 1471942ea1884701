"""
Three classifiers on two moons
==============================

Logistic regression and five nearest neighbours both level off above the Bayes risk. When the number of neighbours
grows like √n, the excess risk keeps falling. Hollow marks are extra runs at large sample sizes, and dashed lines are
limits.

.. image:: /../results/gallery/examples.first_study.png
   :alt: Three classifiers on two moons
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.first_study.png"
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from simulate import Study
from simulate.distributions import Moons

methods = {"logistic regression": LogisticRegression(), "5 neighbours": KNeighborsClassifier(5), "√n neighbours": "knn"}
outcome = Study(Moons(noise=0.3), methods).run()
print(outcome)
figure = outcome.plot("excess_risk")
figure.savefig("first_study.pdf")
