"""mirplug's public API. Names load on first use, so that `mirplug list` starts at once."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
