"""From a description of a study to its cases, in one way for YAML and for Python.

A case is first a `CaseConfig`: a tree with the keys of an experiment's YAML. Each component in it is a name from the
`Registry`, a *node* (a mapping with a `_target_` and its parameters), or an object that the user has made. The `Grid`
sets dotted keys on such trees, whichever of the three they hold, and `build_case` turns each into a `Case`. Nothing
here imports Hydra: the command line only composes the trees.
"""
