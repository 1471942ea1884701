"""Everything about n = ∞. `choice` says which curve gets what."""
