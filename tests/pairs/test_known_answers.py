import numpy as np
import pytest

from mirplug import FRAME_RATE, Voice
from mirplug_blend.pairs.events import PRIOR
from mirplug_blend.pairs.intervals import PitchClassIntervals, TonalHistogram
from mirplug_blend.pairs.modulation import EnvelopeCorrelation, VibratoSynchrony
from mirplug_blend.pairs.motion import ParallelMotion, PitchMotion
from mirplug_blend.pairs.products import SPAN
from mirplug_blend.pairs.rhythm import Activity, OnsetSynchrony
from mirplug_blend.pairs.timbre import (
    AttackContrast,
    CentroidContrast,
    PartialOverlap,
    TimbreContrast,
)
from tests.pairs.voices import BAR, BEAT, compare, measures_of, playing, wave

SCALE = playing(60, 62, 64, 65)
HELD = playing(60, beat=BAR)


def filled(columns):
    return {name: value for name, value in columns.items() if value}


def test_the_proposals_example_with_its_fourth_interval_corrected():
    a, b = (
        Voice({"pitch": 69 + 12 * np.log2(np.array(hertz)[:, None] / 440)})
        for hertz in ([440, 440, 587, 587, 880], [880, 880, 987, 1046, 1174])
    )
    histogram = compare(TonalHistogram(), a, b, measures_of(0, 5))
    assert list(histogram) == [f"{interval:+d}" for interval in range(-12, 13)]
    assert filled(histogram) == pytest.approx({"-12": 0.4, "-10": 0.2, "-9": 0.2, "-5": 0.2})
    reverse = compare(TonalHistogram(), b, a, measures_of(0, 5))
    assert list(reverse.values()) == list(histogram.values())[::-1]


def test_the_histogram_shares_chords_out_and_leaves_out_rests_and_wide_intervals():
    upper = playing((64, 67), 72, None, 73)
    assert filled(compare(TonalHistogram(), HELD, upper)) == {
        "-4": 1 / 8,
        "-7": 1 / 8,
        "-12": 1 / 4,
    }
    assert compare(TonalHistogram(span=13), HELD, upper)["-13"] == 1 / 4


@pytest.mark.parametrize(
    ("pitch", "name"),
    [(84.3, "unison"), (66, "tritone"), (76, "major_third"), (68, "major_third"), (53, "fourth")],
)
def test_pitch_class_intervals_ignore_octaves_and_inversion(pitch, name):
    found = compare(PitchClassIntervals(), HELD, playing(pitch, beat=BAR))
    assert found[name] == 1
    assert found["doubling"] == (name == "unison")


def test_one_note_of_a_chord_is_enough_for_a_doubling():
    found = compare(PitchClassIntervals(), HELD, playing((76, 72), (76, 72), None, None))
    assert filled(found) == {
        "unison": 0.5,
        "major_third": 0.5,
        "doubling": 1,
        "doubling_throughout": 0.5,
    }


@pytest.mark.parametrize(
    ("other", "kind"),
    [
        (playing(72, 74, 76, 77), "parallel"),
        (playing(64, 65, 67, 69), "parallel"),
        (playing(64, 65, 67, 69, delay=4), "parallel"),
        (playing((76, 72), (77, 74), (79, 76), (81, 77)), "parallel"),
        (playing(60, 67, 72, 79), "similar"),
        (playing(72, 71, 69, 67), "contrary"),
        (HELD, "oblique"),
        (playing(72, 74, 76, 77, delay=BEAT // 2), "oblique"),
    ],
)
def test_kinds_of_motion(other, kind):
    found = compare(ParallelMotion(), SCALE, other)
    assert found[kind] == 1
    assert sum(found[name] for name in ("parallel", "similar", "contrary", "oblique")) == 1


def test_a_slip_of_the_pitch_tracker_is_no_step():
    slipping = playing(72, 74, 76, 77)
    slipping.pitch[20:22, 0] += 12
    assert compare(ParallelMotion(), SCALE, slipping)["exact"] == 1


def test_pitch_motion():
    octave = compare(PitchMotion(), SCALE, playing(72, 74, 76, 77))
    mirror = compare(PitchMotion(), SCALE, playing(72, 70, 68, 67))
    pedal = compare(PitchMotion(), SCALE, playing((48, 36), beat=BAR))
    assert [found["contour"] for found in (octave, mirror, pedal)] == pytest.approx(
        [1, -1, 0], abs=0.02
    )
    assert [found["changes"] for found in (octave, mirror, pedal)] == pytest.approx(
        [1, 1, PRIOR / (3 / 2 + PRIOR)], abs=0.01
    )
    assert octave["steady_interval"] == pytest.approx(1)
    assert mirror["steady_interval"] == pytest.approx(0.25)  # 0, 4 and 8 semitones cancel out
    assert (octave["register_difference"], octave["register_sum"]) == (12, 137.5)
    assert (pedal["steps_difference"], pedal["pitches_sum"]) == pytest.approx((np.log1p(3), 3))


def test_onsets_together_and_apart():
    tune = playing(60, 62, 64, 65, delay=8)
    together = compare(OnsetSynchrony(), tune, playing(50, 50, 50, 50, delay=8))
    apart = compare(OnsetSynchrony(), tune, playing(50, 50, 50, 50, delay=8 + BEAT // 2))
    assert min(together.values()) > 0.97
    assert max(apart.values()) < 0.2


def test_a_voice_that_plays_every_other_note():
    busy, calm = playing(60, 60, 60, 60, delay=15), playing(50, None, 50, None, delay=15)
    found = compare(OnsetSynchrony(), busy, calm)
    assert found["onsets"] == pytest.approx(2 * 2 / (4 + 2), abs=0.02)
    assert found["strength_cosine"] == pytest.approx(2 / (4 * 2) ** 0.5, abs=0.02)


def test_quick_notes_that_follow_a_shared_onset_are_not_salient():
    single, flourish = playing(60, 60, 60, 60, delay=12), playing(60, 60, 60, 60, delay=12)
    flourish["onsets"][12 + 7 :: BEAT] = 1
    found = compare(OnsetSynchrony(), single, flourish)
    assert found["salient"] > 0.9 > found["onsets"]


def test_two_voices_that_hold_their_notes_agree():
    held = playing(60, beat=2 * BAR)
    assert compare(OnsetSynchrony(), held, held, measures_of(BAR, 2 * BAR))["onsets"] == 1


def test_a_steady_latency_is_removed():
    prompt, slow = (playing(60, 62, 64, 65, delay=delay) for delay in (10, 15))
    found = compare(OnsetSynchrony(tolerance=0.02), prompt, slow)
    assert found["onsets"] < 0.2
    assert found["aligned"] > 0.97


def test_when_voices_sound_and_how_many_notes_they_play():
    found = compare(Activity(), playing(60, 62, 64, None), playing(None, None, 64, 65))
    assert found["overlap"] == 1 / 4
    assert (found["sounding_difference"], found["sounding_sum"]) == (1 / 4, 5 / 4)
    assert (found["notes_difference"], found["notes_sum"]) == pytest.approx(np.log([4 / 3, 4 * 3]))


def test_notes_twice_as_long():
    found = compare(Activity(), SCALE, playing(50, 50, beat=2 * BEAT))
    assert found["same_lengths"] == pytest.approx(1 / 2, abs=0.01)
    assert found["length_difference"] == pytest.approx(np.log(2), abs=0.02)


def test_a_note_just_ahead_of_the_downbeat_counts_in_its_measure():
    early = playing(None, None, None, 60, None, delay=BEAT - 2)
    table = Activity()(early, early, measures_of(0, BAR, BAR + BEAT))
    assert table["notes_sum"] == pytest.approx([0, 2 * np.log(2)])


@pytest.mark.parametrize(
    ("other", "synchrony"),
    [(wave(6), 1), (wave(6, np.pi), -1), (wave(6, np.pi / 2), 0), (wave(4.4), 0), (0 * wave(6), 0)],
)
def test_vibrato_in_and_out_of_phase(other, synchrony):
    a, b = (playing(60, beat=BAR, vibrato=cents) for cents in (30 * wave(6), 15 * other))
    assert compare(VibratoSynchrony(), a, b)["synchrony"] == pytest.approx(synchrony, abs=0.03)


def test_vibrato_depth():
    found = compare(VibratoSynchrony(), playing(60, beat=BAR, vibrato=30 * wave(6)), HELD)
    assert np.expm1(found["depth_difference"]) == pytest.approx(30 / 2**0.5, rel=0.01)


@pytest.mark.parametrize(("sign", "level"), [(1, 1.0), (1, 0.1), (-1, 1.0), (0, 1.0)])
def test_envelopes_that_swell_together_or_in_turn(sign, level):
    swell = 0.3 * wave(1.5)
    a = playing(60, beat=BAR, amplitude=(0.6 + swell) ** 2)
    b = playing(60, beat=BAR, amplitude=level * (0.6 + sign * swell) ** 2)
    assert list(compare(EnvelopeCorrelation(), a, b).values()) == pytest.approx(
        [sign] * 2, abs=0.01
    )


def test_partials_of_an_octave_overlap_and_those_of_a_tritone_do_not():
    unison, octave, tritone, remote = (
        compare(PartialOverlap(), HELD, playing(pitch, beat=BAR)) for pitch in (60, 72, 66, 96)
    )
    assert unison["overlap"] == pytest.approx(1)
    assert octave["overlap"] == pytest.approx(
        3 / 6, abs=0.05
    )  # partials 2, 4 and 6 of the lower note
    assert (tritone["overlap"], tritone["folded"]) == (0, 0)
    assert (remote["overlap"], remote["folded"]) == pytest.approx((0, 1), abs=1e-4)


def test_centroids_in_octaves():
    dark, bright = (playing(60, None, 60, None, centroid=np.full(BAR, hz)) for hz in (440, 1760))
    assert compare(CentroidContrast(), dark, bright) == pytest.approx(
        {"centroid_difference": 2, "centroid_sum": 4 + 6}
    )


def test_timbres_that_share_one_band_of_two():
    envelope, harmonicity = np.tile([0, 0.5, 0.5], (BAR, 1)), np.full(BAR, 0.25)
    drum = playing(40, beat=BAR, spectral_envelope=envelope, harmonicity=harmonicity)
    assert compare(TimbreContrast(), HELD, drum) == pytest.approx(
        {"envelope": 0.5, "harmonicity_difference": 0.75, "harmonicity_sum": 1.25}
    )


def test_attack_times():
    slow, quick = (
        playing(60, 60, 60, 60, amplitude=np.tile(np.interp(range(BEAT), [0, rise], [0, 1]), 4))
        for rise in (9.9, 2)
    )
    assert compare(AttackContrast(), slow, quick) == pytest.approx(
        {"attack_difference": (9 - 2) / FRAME_RATE, "attack_sum": (9 + 2) / FRAME_RATE}
    )


def test_a_measure_longer_than_a_span_is_counted_whole():
    a, b = playing(60, 60, 60, beat=SPAN - 7), playing(72, 67, 72, beat=SPAN - 7)
    found = compare(TonalHistogram(), a, b, measures_of(0, 3 * (SPAN - 7)))
    assert filled(found) == pytest.approx({"-12": 2 / 3, "-7": 1 / 3})
