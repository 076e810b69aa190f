import numpy as np
import pytest

import mirplug
from mirplug import Samples, Training
from mirplug.testing import write_scores
from mirplug_composer.cnn.classifiers import HarmonicCnn, HybridCnn, VoiceCnn
from mirplug_composer.cnn.poster import PosterComparison

VOICE = {"voice_channels": (16, 16)}
HARMONIC = {"harmonic_channels": (4, 16)}
QUICK = {"epochs": 25, "batch_size": 16}
HYBRID = HybridCnn(**VOICE, **HARMONIC, **QUICK)


def samples_of(tensors):
    return Samples({"item": np.arange(len(tensors))}, {"tensor": tensors})


@pytest.fixture
def low_and_high(random_tensor):
    """Scores of two classes that differ only in their register."""

    def build(seed):
        rng, labels = np.random.default_rng(seed), np.arange(16) % 2
        tensors = [random_tensor(rng, 2, 20, 30 + 24 * label, 60 + 24 * label) for label in labels]
        training = Training(labels=labels, groups=np.arange(16), class_count=2, seed=seed)
        return samples_of(tensors), training

    return build


@pytest.mark.parametrize(
    "model",
    [VoiceCnn(**VOICE, **QUICK), HarmonicCnn(**HARMONIC, **QUICK), HYBRID],
    ids=["voice", "harmonic", "hybrid"],
)
def test_each_model_learns_what_holds_for_new_scores(model, low_and_high):
    unseen, truth = low_and_high(1)
    prediction = model.predict(model.fit(*low_and_high(0)), unseen)
    assert (prediction.probabilities.argmax(axis=1) == truth.labels).mean() >= 14 / 16


def test_the_seed_decides_the_result(low_and_high):
    samples, training = low_and_high(0)
    other = Training(labels=training.labels, groups=training.groups, class_count=2, seed=1)
    first, again, different = (
        HYBRID.predict(HYBRID.fit(samples, t), samples).probabilities
        for t in (training, training, other)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, different)


def test_prediction_hears_every_note_whatever_its_spine_pitch_or_value(low_and_high, tensor_of):
    state = HYBRID.fit(*low_and_high(0))
    tutti = [(onset, 1, 50 + voice, voice, 0) for voice in range(9) for onset in range(80)]
    extras = [[], [(79, 1, 70, 0, 0)], [(79, 1, 5, 4, 0)], [(79, 1 / 7, 60, 8, 1)]]
    tensors = [*(tensor_of(tutti + extra) for extra in extras), tensor_of([])]
    together = HYBRID.predict(state, samples_of(tensors)).probabilities
    odds = np.log(together[:, 0] / together[:, 1])
    assert np.isfinite(odds).all()
    assert (np.abs(odds[1:] - odds[0]) > 1e-4).all()
    alone = [HYBRID.predict(state, samples_of([tensor])).probabilities[0] for tensor in tensors]
    np.testing.assert_allclose(alone, together, atol=1e-5)


def test_the_three_composer_recipe_is_set_beside_the_poster(tmp_path):
    scores = write_scores(tmp_path / "scores")
    names = ["Bach"] * 6 + ["Haydn", "Haydn", "Beethoven", "Beethoven", "Joplin", "Joplin"]
    rows = [
        f"{path},{name},{number % 2}"
        for number, (path, name) in enumerate(zip(sorted(scores.glob("*/*")), names, strict=True))
    ]
    manifest = tmp_path / "manifest.csv"
    manifest.write_text("\n".join(["path,composer,fold_by_score", *rows]))
    settings = {f"classifier.{key}": value for key, value in (VOICE | HARMONIC | QUICK).items()}
    outcome = mirplug.run(
        "composer_paper_three", data=manifest, out=tmp_path / "run", overrides=settings, jobs=1
    )

    text, grid = PosterComparison()(outcome).parts
    assert "not comparable" in text.text
    assert grid.rows[0] == ["Bach", 6, "100.0%", "99.8%", "+0.2"]
    assert grid.rows[3][:4] == ["Overall", 10, f"{outcome.metrics['accuracy']:.1%}", "95.5%"]
    assert grid.rows[4][2:4] == [f"{outcome.metrics['balanced_accuracy']:.1%}", "93.2%"]
    report = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "Beside the poster" in report
    assert "Learning curve" in report

    predicted = mirplug.load(tmp_path / "run").predict(scores / "Leaper", jobs=1)
    assert set(predicted["predicted"]) == {"Bach"}
    assert PosterComparison()(predicted) is None
