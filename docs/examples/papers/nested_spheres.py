"""
Boosted stumps on nested spheres
================================

This is figure 10.2 of Hastie, Tibshirani and Friedman's *The Elements of Statistical Learning*. The book's error of
5.8% after 400 rounds is reached by real-valued stumps, and not by the discrete AdaBoost that its text names.

.. image:: /../results/gallery/examples.nested_spheres.png
   :alt: Boosted stumps on nested spheres
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.nested_spheres.png"
from simulate import Study

methods = {"discrete AdaBoost": "adaboost", "real AdaBoost": "real_adaboost"}
rounds = [1, 10, 25, 50, 100, 150, 200, 300, 400]
outcome = Study("nested_spheres", methods, n=[2000], rounds=rounds, references=False).run()
figure = outcome.plot("risk", x="t", xscale="linear", formulas={"the book, at t = 400": lambda t: 0.058})
figure.savefig("nested_spheres.pdf")
