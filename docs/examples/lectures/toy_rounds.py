"""
Three rounds of AdaBoost
========================

No single stump classifies these ten points, but a vote of three does. The area of a point is its weight, and the
points that one round misclassifies weigh more in the next.

.. image:: /../results/gallery/examples.toy_rounds.png
   :alt: Three rounds of AdaBoost
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.toy_rounds.png"
from simulate import run

outcome = run("toy_example")
print(outcome.findings[0])
figure = outcome.plot("toy_example")
figure.savefig("toy_rounds.pdf")
