# A few points, each with a mass and an η. family.shape is any, additive or halfspace.
_target_: simulate.adversary.Atoms
