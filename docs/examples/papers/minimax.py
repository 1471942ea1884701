"""
The minimax rate
================

On the distributions behind the lower bound of Audibert and Tsybakov (Annals of Statistics, 2007), no method can have
a smaller mean excess risk than the lowest line. A curve that runs parallel to that line has the best possible rate.

.. image:: /../results/gallery/examples.minimax.png
   :alt: The minimax rate
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.minimax.png"
from simulate import Study
from simulate.distributions import Hypercube

outcome = Study(Hypercube(d=1, smoothness=1, margin=0), ["adaboost", "knn"], references=False).run()
figure = outcome.plot("excess_risk")
figure.savefig("minimax.pdf")
