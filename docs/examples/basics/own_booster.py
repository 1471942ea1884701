"""
A boosting variant of your own
==============================

Overriding two methods gives a booster that fits a regression stump in each round, and adds it with a shrinking step.

.. image:: /../results/gallery/examples.own_booster.png
   :alt: A boosting variant of your own
   :class: example-figure
"""

# sphinx_gallery_thumbnail_path = "../results/gallery/examples.own_booster.png"
from simulate import Study
from simulate.methods import AdaBoost, Boost


class Fading(Boost):
    def choose_base(self, state):
        return state.regress(state.y, state.weights)

    def choose_step(self, state):
        return state.number**-0.5


outcome = Study("triangle", {"AdaBoost": AdaBoost(), "fading steps": Fading()}, references=False).run()
figure = outcome.plot("consistency")
figure.savefig("own_booster.pdf")
