"""The built-in Hydra configuration groups."""
