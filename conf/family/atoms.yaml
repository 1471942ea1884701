# A few points, each with a mass and an η. family.shape is any, additive or halfspace, and family.classes may be above 2.
_target_: simulate.adversary.Atoms
