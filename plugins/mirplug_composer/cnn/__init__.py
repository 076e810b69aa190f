"""Verma and Thickstun's score tensor, and their three convolutional models."""

from mirplug import Entry

ENTRIES = [
    Entry(kind, name, summary, f"{__name__}.{target}")
    for kind, name, summary, target in [
        ("featurizer", "tensor", "The poster's binary score tensor", "tensor:Tensor"),
        ("classifier", "voice_cnn", "Convolves along each spine", "classifiers:VoiceCnn"),
        ("classifier", "harmonic_cnn", "Convolves over each chord", "classifiers:HarmonicCnn"),
        (
            "classifier",
            "hybrid_cnn",
            "The voice and harmonic CNNs, joined",
            "classifiers:HybridCnn",
        ),
        (
            "section",
            "poster_comparison",
            "Our accuracy beside the poster's",
            "poster:PosterComparison",
        ),
    ]
]
