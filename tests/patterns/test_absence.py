from dataclasses import replace

import numpy as np

import mirplug
from mirplug_composer.patterns.absence import absence, usual_absence
from mirplug_composer.patterns.ridge import KernelRidge
from tests.patterns.music import samples_of, training_of


def test_a_single_part_is_flagged_unless_training_has_such_scores(shared):
    songs = [
        [
            mirplug.read(path)
            for path in sorted(shared.glob(f"kernscores/jrp/{name}/{name}30*"))[:20]
        ]
        for name in ("Bus", "Rue")
    ]
    taught, asked = songs[0][:12] + songs[1][:12], songs[0][12:] + songs[1][12:]
    parts = [replace(song, notes=song.notes[song.notes["voice"] == 0]) for song in asked]
    ridge, labels = KernelRidge(discount=0.7), [0] * 12 + [1] * 12

    def flags(scores, training):
        state = ridge.fit(samples_of(training), training_of(labels))
        state["familiarity"]["ranges"][:] = 1e6  # silences the other signs
        return set(ridge.predict(state, samples_of(scores)).columns["unfamiliar"].tolist())

    assert flags(parts, taught) == {1}
    assert flags(asked, taught) == {0}
    assert flags(parts[1:], [parts[0], *taught[1:]]) == {0}


def test_a_few_single_parts_in_a_large_corpus_do_not_excuse_another():
    shares = np.array([0] * 98 + [0.2] * 2)
    assert (absence(shares, usual_absence(shares)) > 1).tolist() == [False] * 98 + [True] * 2
