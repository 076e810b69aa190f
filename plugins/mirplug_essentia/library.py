"""essentia's algorithms, imported without the banner that it writes to standard error."""

import essentia

essentia.log.infoActive = False

from essentia import standard  # noqa: E402

__all__ = ["standard"]
