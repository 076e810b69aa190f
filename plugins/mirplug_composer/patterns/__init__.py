"""Attribution by counted patterns: n-grams, their weighting, and kernel ridge."""

from mirplug import Entry

ENTRIES = [
    Entry(
        "featurizer",
        "ngrams",
        "Melodic, rhythmic and harmonic pattern counts",
        f"{__name__}.ngrams:Ngrams",
    ),
    Entry(
        "transform",
        "tf_idf",
        "Log counts weighted for rarity",
        f"{__name__}.weighting:TfIdf",
    ),
    Entry(
        "classifier",
        "commonest_patterns",
        "Lets a classifier of tables learn from patterns",
        f"{__name__}.commonest:CommonestPatterns",
    ),
    Entry(
        "classifier",
        "kernel_ridge",
        "Calibrated ridge that flags unfamiliar scores",
        f"{__name__}.ridge:KernelRidge",
    ),
]
