"""
A dimension that grows with n
=============================

The nearest centroid is consistent on two Gaussian classes if the dimension d grows more slowly than n. If d is
proportional to n, its excess risk stays constant.

.. image:: /../results/gallery/examples.growing_dimension.png
   :alt: A dimension that grows with n
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.growing_dimension.png"
from sklearn.neighbors import NearestCentroid

from simulate import Study
from simulate.distributions import Twonorm

distributions = {"d = √n": lambda n: Twonorm(int(n**0.5)), "d = n/4": lambda n: Twonorm(n // 4)}
outcome = Study(distributions, NearestCentroid(), n=[32, 64, 128, 256, 512, 1024], references=False).run()
figure = outcome.plot("excess_risk")
figure.savefig("growing_dimension.pdf")
