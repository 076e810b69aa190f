"""Readers that turn score files into a `Score`."""

from mirplug import Entry

ENTRIES = [
    Entry(
        "reader", "kern", "Humdrum **kern scores", f"{__name__}.kern.reader:Kern", (".krn", ".kern")
    ),
]
