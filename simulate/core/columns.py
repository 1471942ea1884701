"""The names that say, in every table, whose a row is."""

PARTS = ("distribution", "method", "learner", "loss")
CURVE = ["case", "schedule"]
PLACE = ("schedule", "alpha", "n", "t", "sampling")
"""These place a fit's row within its case."""
