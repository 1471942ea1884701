"""
AdaBoost misses the maximum margin
==================================

On the example of Rudin, Daubechies and Schapire (JMLR, 2004), AdaBoost's smallest margin tends to 1/3, although 3/8
is possible. The variant of Rätsch and Warmuth (JMLR, 2005) comes close to the maximum.

.. image:: /../results/gallery/examples.maximum_margin.png
   :alt: AdaBoost misses the maximum margin
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.maximum_margin.png"
from simulate import run

outcome = run("boosting_vs_svm", ["sweep.replicates=2"])
figure = outcome.plot("least_margin")
figure.savefig("maximum_margin.pdf")
