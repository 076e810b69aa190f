"""The attribution task: collections of scores, their works, verdicts, evidence and audit."""

from mirplug import Entry

ENTRIES = [
    Entry(
        "task",
        "attribution",
        "Who wrote a score, how sure that is, and why",
        "mirplug_composer.attribution.task:Attribution",
    ),
]
