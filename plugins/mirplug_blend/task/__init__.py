"""The blend tasks: annotations, samples, groups and their reports."""

from mirplug import Entry

ENTRIES = [
    Entry(
        "task", "blend", "Which pairs of voices blend in each measure", f"{__name__}.tasks:Blend"
    ),
    Entry(
        "task",
        "blend_ratings",
        "How strongly pairs of voices blend, 0 to 5",
        f"{__name__}.tasks:BlendRatings",
    ),
]
