"""The data that plugins exchange."""
