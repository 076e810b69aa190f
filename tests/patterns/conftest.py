import pytest
from music21 import corpus

import mirplug


@pytest.fixture(
    scope="session", params=["bach/bwv66.6", "chopin/mazurka06-2", "palestrina/Agnus_01"]
)
def score(request):
    """Real music: with an upbeat and ties, with chords and tuplets, and with crossing voices."""
    path = corpus.getWork(request.param)
    return mirplug.read(path[0] if isinstance(path, list) else path)
