"""Finding components, and telling one version of them from another."""
