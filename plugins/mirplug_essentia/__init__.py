"""essentia's algorithms as voice featurizers, each a replacement for a built-in one."""

from mirplug import Entry, hookimpl

MIRPLUG_API = 1


@hookimpl
def mirplug_components() -> list[Entry]:
    return [
        Entry("featurizer", name, summary, f"{__name__}.{target}", extra="mirplug[essentia]")
        for name, summary, target in [
            ("essentia_pitch", "Pitch by PitchYinFFT", "pitch:EssentiaPitch"),
            ("essentia_vibrato", "Vibrato, where essentia detects one", "pitch:EssentiaVibrato"),
            ("essentia_flux", "Spectral flux, for essentia_onsets", "onsets:EssentiaFlux"),
            ("essentia_onsets", "Onsets by essentia's peak picking", "onsets:EssentiaOnsets"),
            ("essentia_partials", "Partials by SpectralPeaks", "partials:EssentiaPartials"),
            (
                "essentia_harmonicity",
                "Harmonicity from Inharmonicity",
                "partials:EssentiaHarmonicity",
            ),
        ]
    ]
