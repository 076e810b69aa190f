"""From YAML text to checked components."""
