"""Classifiers that wrap any other classifiers."""

from mirplug import Entry

ENTRIES = [
    Entry("classifier", name, summary, f"{__name__}.{name}:{name.capitalize()}")
    for name, summary in {
        "search": "Chooses parameters inside the training fold",
        "stack": "Combines classifiers by their held-out answers",
        "ordinal": "Treats the classes as ordered",
    }.items()
]
