# A greedy best-first tree, with d+1 leaves by default.
_target_: simulate.learners.Tree
