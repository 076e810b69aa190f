from itertools import combinations

import numpy as np
import pytest

from mirplug import Classifier, InputError, Prediction, Samples
from mirplug_blend.pairs.consensus import Consensus
from tests.pairs.rows import samples_of


class Given(Classifier):
    """Reads the chance of blend from the samples, and shares it between two ratings."""

    def fit(self, samples, training):
        return {}

    def predict(self, state, samples):
        chance = samples.table().values.astype(float)
        return Prediction(np.hstack([1 - chance, chance / 4, 3 * chance / 4]))


def agreed(rows):
    probabilities = (
        Consensus(classifiers=(Given(),)).predict({"states": [{}]}, samples_of(rows)).probabilities
    )
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities[:, 2] == pytest.approx(3 * probabilities[:, 1])
    return {row[2:4]: 1 - none for row, none in zip(rows, probabilities[:, 0], strict=True)}


def two_layers(mistakes):
    return [
        (0, 0, a, b, mistakes.get((a, b), 0.95 if a // 4 == b // 4 else 0.05))
        for a, b in combinations(range(8), 2)
    ]


def test_single_mistakes_within_and_between_layers_are_outvoted():
    for (a, b), chance in agreed(two_layers({(0, 1): 0.2, (3, 4): 0.8})).items():
        assert (chance > 0.5) == (a // 4 == b // 4)


def test_a_duet_keeps_its_probability():
    assert agreed([(0, 3, 2, 5, 0.7)]) == pytest.approx({(2, 5): 0.7})


def test_the_order_of_the_voices_changes_nothing():
    rng = np.random.default_rng(0)
    rows, names = (
        [(0, 0, *pair, rng.random()) for pair in combinations(range(6), 2)],
        rng.permutation(6),
    )
    renamed = agreed([(0, 0, names[b], names[a], chance) for *_, a, b, chance in rows])
    assert list(renamed.values()) == pytest.approx(list(agreed(rows).values()))


def test_samples_that_are_not_pairs_are_refused():
    scores = Samples({"item": np.zeros(1, int)}, samples_of([(0, 0, 0, 1, 0.5)]).features)
    with pytest.raises(InputError, match="pairs of voices"):
        Consensus(classifiers=(Given(),)).predict({"states": [{}]}, scores)


def test_classifiers_are_averaged():
    class Doubtful(Given):
        def predict(self, state, samples):
            return Prediction(np.tile([1.0, 0, 0], (len(samples), 1)))

    both, duet = Consensus(classifiers=(Given(), Doubtful())), samples_of([(0, 0, 0, 1, 0.8)])
    assert both.predict({"states": [{}, {}]}, duet).probabilities[0] == pytest.approx(
        [0.6, 0.1, 0.3]
    )
