"""
Comparing methods on the same samples
=====================================

All methods are fitted to the same samples, so their differences are known precisely. A curve below zero is better
than the baseline, which is AdaBoost.

.. image:: /../results/gallery/examples.paired_difference.png
   :alt: Comparing methods on the same samples
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.paired_difference.png"
from simulate import Study

methods = ["adaboost", "logitboost", "knn"]
outcome = Study("ripley", methods, baseline={"method": "adaboost"}, references=False).run()
print(outcome.ranking[["case", "n", "mean", "rank", "tied_with_best"]])
figure = outcome.plot("difference")
figure.savefig("paired_difference.pdf")
