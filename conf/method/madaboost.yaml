# AdaBoost with its weights capped at 1.
_target_: simulate.methods.MadaBoost
