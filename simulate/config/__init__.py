"""From YAML and overrides to typed, validated objects. Only this package imports Hydra."""
