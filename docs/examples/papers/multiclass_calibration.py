"""
A multiclass loss that is not calibrated
========================================

Tewari and Bartlett (JMLR, 2007) showed that Crammer and Singer's hinge loss is not calibrated. The triangle holds
every η for three classes. Where no class has a probability above ½, the minimiser of the loss need not put the most
probable class first.

.. image:: /../results/gallery/examples.multiclass_calibration.png
   :alt: A multiclass loss that is not calibrated
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.multiclass_calibration.png"
from simulate.multiclass import calibration

found = calibration("crammer_singer")
print(found)
figure = found.plot()
figure.savefig("multiclass_calibration.pdf")
