# A few boxes, each with a mass and an η.
_target_: simulate.adversary.Patches
