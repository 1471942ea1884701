"""
Stumps overfit more than trees
==============================

Mease and Wyner (JMLR, 2008) boosted on 200 points with 10% label noise. Against the usual advice, the larger trees
overfit less than the stumps.

.. image:: /../results/gallery/examples.mease_wyner.png
   :alt: Stumps overfit more than trees
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.mease_wyner.png"
from simulate import Setup, Study
from simulate.learners import Tree

methods = {f"trees of depth {depth}": Setup("adaboost", Tree(max_depth=depth)) for depth in (1, 3)}
rounds = [1, 3, 10, 30, 100, 300, 1000]
outcome = Study("mease_wyner", methods, n=[200], rounds=rounds, replicates=50, references=False).run()
figure = outcome.plot("risk", x="t")
figure.savefig("mease_wyner.pdf")
