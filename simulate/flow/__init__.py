"""A study, from its parts to its report. `simulate.study` is its public face."""
