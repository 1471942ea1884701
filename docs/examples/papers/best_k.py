"""
The best number of neighbours
=============================

For smooth distributions with one feature, the best k grows like n^(4/5), and the excess risk falls like n^(−4/5)
(Hall, Park and Samworth, Annals of Statistics, 2008). The slopes at these sizes are near those asymptotic values.

.. image:: /../results/gallery/examples.best_k.png
   :alt: The best number of neighbours
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.best_k.png"
from simulate import Study
from simulate.distributions import Gaussian, GaussianMixture

P = GaussianMixture([Gaussian(1, [1.5], weight=0.3), Gaussian(-1, [0], weight=0.7)])
grid = {"method.k": [2**j + 1 for j in range(4, 12)]}
outcome = Study(P, "knn", n=[250, 1000, 4000], grid=grid, replicates=100, references=False).run()
print(outcome.best("method.k"))
figure = outcome.plot("best", over="method.k")
figure.savefig("best_k.pdf")
