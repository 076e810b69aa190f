import pkgutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirplug import Voice
from mirplug_blend.pairs import ENTRIES
from tests.pairs.voices import BAR, measures_of, playing

each_function = pytest.mark.parametrize(
    "function",
    [
        pytest.param(pkgutil.resolve_name(entry.target)(), id=entry.name)
        for entry in ENTRIES
        if entry.kind == "pair_function"
    ],
)

pitches = st.integers(36, 84)
notes = st.lists(st.none() | pitches | st.tuples(pitches, pitches), min_size=8, max_size=8)


@st.composite
def voices(draw):
    rng = np.random.default_rng(draw(st.integers(0, 3)))
    return playing(
        *draw(notes),
        beat=BAR // 8,
        delay=draw(st.integers(0, 8)),
        amplitude=rng.random(BAR),
        vibrato=rng.normal(0, 20, BAR),
    )


@each_function
@settings(max_examples=20)
@given(ensemble=st.lists(voices(), min_size=2, max_size=5), data=st.data())
def test_pair_features_follow_when_voices_are_reordered(function, ensemble, data):
    order = data.draw(st.permutations(range(len(ensemble))))
    measures = measures_of(0, 70, BAR)
    before = function.ensemble(ensemble, measures).values
    after = function.ensemble([ensemble[voice] for voice in order], measures).values
    np.testing.assert_allclose(after, before[np.ix_(order, order)], atol=1e-4)
    alone = function(ensemble[0], ensemble[1], measures).values
    np.testing.assert_allclose(alone, before[0, 1], atol=1e-4)
    if not function.ordered:
        np.testing.assert_allclose(before, before.swapaxes(0, 1), atol=1e-4)


@each_function
@pytest.mark.parametrize("beat", [1, BAR])
def test_silence_and_measures_without_frames_give_finite_values(function, beat):
    silent, held = playing(None, beat=beat), playing(60, beat=beat)
    measures = measures_of(0, 0, BAR, 2 * BAR)
    for ensemble in ([silent], [silent, silent], [silent, held]):
        values = function.ensemble(ensemble, measures).values
        assert values.shape[:3] == (len(ensemble), len(ensemble), 3)
        assert np.isfinite(values).all()


@each_function
def test_memory_is_far_below_pairs_times_frames(function):
    count, frames = 30, 50 * BAR
    tune = playing(*np.random.default_rng(0).integers(40, 80, 200))
    function(tune, tune, measures_of(0, BAR))  # imports are not what is measured
    tracemalloc.start()
    function.ensemble([Voice(tune)] * count, measures_of(0, frames))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * count * count * frames
