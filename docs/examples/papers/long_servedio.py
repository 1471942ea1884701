"""
Label noise defeats convex boosting
===================================

In the distribution of Long and Servedio (Machine Learning, 2010), a plain vote of the 21 features is the Bayes rule.
With 10% label noise, boosting over those features stays far above it.

.. image:: /../results/gallery/examples.long_servedio.png
   :alt: Label noise defeats convex boosting
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.long_servedio.png"
from simulate import Setup, Study
from simulate.learners import Columns

methods = {"AdaBoost": Setup("adaboost", Columns()), "LogitBoost": Setup("logitboost", Columns())}
rounds = [1, 3, 10, 30, 100, 300]
outcome = Study("long_servedio", methods, n=[4000], rounds=rounds, references=False).run()
figure = outcome.plot("risk", x="t")
figure.savefig("long_servedio.pdf")
