"""One small component of each kind. A new plugin gets a copy of one, under its own name."""
