"""
AdaBoost is consistent
======================

Bartlett and Traskin (JMLR, 2007) proved that AdaBoost reaches the Bayes risk if it stops after t = n^(1−α) rounds,
with α between 0 and 1. Two such schedules are shown beside a fixed number of rounds, which levels off.

.. image:: /../results/gallery/examples.adaboost_is_consistent.png
   :alt: AdaBoost is consistent
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.adaboost_is_consistent.png"
from simulate import Study

sizes = [16 * 2**k for k in range(11)]
outcome = Study("triangle", "adaboost", n=sizes, large_n=[10**5, 10**6], alpha=[0.25, 0.5], rounds=[3]).run()
print(outcome)
figure = outcome.plot("consistency")
figure.savefig("adaboost_is_consistent.pdf")
