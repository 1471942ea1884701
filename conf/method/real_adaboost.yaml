# AdaBoost with real-valued stumps.
_target_: simulate.methods.RealAdaBoost
