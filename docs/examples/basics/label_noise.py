"""
Noisy training labels
=====================

Flipping the labels of both classes equally often leaves AdaBoost consistent. Unequal flips move the boundary, and
leave an excess risk of 1/36.

.. image:: /../results/gallery/examples.label_noise.png
   :alt: Noisy training labels
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.label_noise.png"
from simulate import Study
from simulate.distributions import Corrupted, Tsybakov

distributions = {
    "equal flips": Corrupted(Tsybakov(), flip_positive=0.2, flip_negative=0.2),
    "unequal flips": Corrupted(Tsybakov(), flip_positive=0.3, flip_negative=0.1),
}
outcome = Study(distributions, "adaboost").run()
figure = outcome.plot("excess_risk")
figure.savefig("label_noise.pdf")
