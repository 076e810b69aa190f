"""Classifiers for any task: scikit-learn's models, and classifiers that wrap classifiers."""

from mirplug import Entry, hookimpl
from mirplug_sklearn import models, wrappers

MIRPLUG_API = 1


@hookimpl
def mirplug_components() -> list[Entry]:
    return [*models.ENTRIES, *wrappers.ENTRIES]
