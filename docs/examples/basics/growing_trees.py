"""
How large should a tree be?
===========================

A tree of fixed depth underfits, and a fully grown tree overfits, however large the sample is. A tree whose leaves
hold √n points keeps improving.

.. image:: /../results/gallery/examples.growing_trees.png
   :alt: How large should a tree be?
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.growing_trees.png"
from sklearn.tree import DecisionTreeClassifier

from simulate import PowerLaw, Study

methods = {
    "depth 3": DecisionTreeClassifier(max_depth=3),
    "fully grown": DecisionTreeClassifier(),
    "leaves of √n points": DecisionTreeClassifier(min_samples_leaf=PowerLaw(exponent=0.5)),
}
outcome = Study("ripley", methods).run()
figure = outcome.plot("excess_risk")
figure.savefig("growing_trees.pdf")
