"""`mirplug new-plugin`: a working package to start from."""
