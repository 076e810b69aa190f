import csv

import numpy as np
import pytest
import soundfile

import mirplug
from mirplug_blend.task.matrices import Matrices
from tests.blendtask import quartet
from tests.blendtask.quartet import QUIET, RATE, RECIPE


@pytest.fixture(scope="module")
def matrices(data):
    return Matrices(mirplug.analyse(RECIPE, data / "first"))


def test_s_is_each_stem_cut_at_the_downbeats(matrices, data):
    cell = matrices.raw_score().sel(voice="Flute", measure=2).dropna("sample")
    start = round(matrices.analysis.measures.edges[1] * RATE)
    assert (start / RATE, len(cell) / RATE) == pytest.approx((1 + quartet.LEAD, 1), abs=2e-3)
    sound, _ = soundfile.read(data / "first" / "Flute.wav", start=start, frames=len(cell))
    np.testing.assert_allclose(cell, sound, atol=1e-4)


def test_f_and_p_are_labelled_by_voice_pair_and_measure(matrices):
    pitch = matrices.feature_score("pitch").isel(pitch_0=0)
    assert pitch.sel(voice="Viola", measure=2).median() == pytest.approx(56, abs=0.5)
    winds = matrices.pair_score("pitch").isel(pitch_0=0).sel(pair="Clarinet + Flute")
    assert (winds.sel(side="b") - winds.sel(side="a")).median() == pytest.approx(12, abs=0.5)


def test_pair_features_and_g_line_up(matrices):
    octave = matrices.pair_features().sel(pair="Cello + Viola", feature="tonal_histogram.-12")
    assert np.isnan(octave.sel(measure=[1, 2])).all()
    assert (octave.sel(measure=[3, 4]) > 0.6).all()
    truth = matrices.ground_truth()
    assert truth.sel(pair="Cello + Viola").values.tolist() == [-1, -1, 1, 1]
    assert (truth == 1).sum() == 6


def test_g_is_unknown_without_annotations(data, tmp_path):
    (tmp_path / "new").symlink_to(data / "first")
    assert np.isnan(Matrices(mirplug.analyse(RECIPE, tmp_path / "new")).ground_truth()).all()


def test_features_exports_the_same_arrays(matrices, data, tmp_path):
    folder = mirplug.features(RECIPE, data=data, out=tmp_path / "out", **QUIET)
    saved = np.load(folder / "matrices" / "first.npz")
    np.testing.assert_array_equal(saved["G"], matrices.ground_truth())
    np.testing.assert_array_equal(saved["pair_features"], matrices.pair_features())
    assert saved["voices"][saved["P_voices"][0]].tolist() == ["Cello", "Clarinet"]
    first, last = saved["F_frames"][1:3]
    second_measure = matrices.feature_score("amplitude").sel(measure=2)
    np.testing.assert_array_equal(
        saved["F_amplitude"][:, first:last], second_measure[:, : last - first]
    )
    with (folder / "features.csv").open() as file:
        assert sum(row["label"] == "1" for row in csv.DictReader(file)) == 18
