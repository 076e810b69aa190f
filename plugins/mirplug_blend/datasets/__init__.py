"""Blend data that is rendered into the cache, in the same form as a user's own."""

from mirplug import Entry

ENTRIES = [
    Entry(
        "dataset",
        "synthetic_orchestra",
        "Quartets and chorales, orchestrated by rule",
        "mirplug_blend.datasets.synthetic:SyntheticOrchestra",
    ),
    Entry(
        "dataset",
        "symphonies",
        "Twelve movements with annotated layers",
        "mirplug_blend.datasets.symphonies:Symphonies",
    ),
]
