"""Running pure jobs: the executor, the cache and progress."""
