"""
Almost-sure convergence
=======================

Bartlett and Traskin's theorem holds along almost every growing sample, and not only for the mean. The left panel
follows 50 growing samples. The right panel shows the share of them that exceed an excess risk of 0.01 at some size
from n on.

.. image:: /../results/gallery/examples.almost_sure.png
   :alt: Almost-sure convergence
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.almost_sure.png"
import matplotlib.pyplot as plt

from simulate import Study

sizes = [16 * 2**k for k in range(10)]
outcome = Study("triangle", n=sizes, alpha=[0.25], rounds=[3], replicates=50, coupled=True, references=False).run()
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
outcome.plot("excess_risk", stat="replicates", ax=left)
outcome.plot("excess_risk", stat="exceedance", threshold=0.01, ever=True, ax=right)
figure.savefig("almost_sure.pdf")
