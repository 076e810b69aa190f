from dataclasses import dataclass

import numpy as np
import pytest

from mirplug import Classifier, Prediction, Samples, Table, Training
from mirplug_sklearn.models.logistic import Logistic
from mirplug_sklearn.wrappers.ordinal import Ordinal
from mirplug_sklearn.wrappers.search import Search
from mirplug_sklearn.wrappers.stack import Stack


@dataclass(frozen=True, kw_only=True)
class Lookup(Classifier):
    """Copies the label of the nearest training sample in one feature."""

    feature: str = "signal"

    @property
    def requires(self):
        return (self.feature,)

    def fit(self, samples, training):
        return {"x": samples.table().values.T, "y": training.labels}

    def predict(self, state, samples):
        nearest = np.abs(samples.table().values - state["x"]).argmin(axis=1)
        return Prediction(np.eye(2)[state["y"][nearest]] * 0.98 + 0.01)


def data(seed):
    """Return samples whose `group` gives the label away, but only inside the same group."""
    random, groups = np.random.default_rng(seed), np.repeat(np.arange(400), 3)
    labels = random.integers(2, size=400)[groups]
    columns = {"signal": labels + random.normal(0, 0.4, len(groups)), "group": groups}
    samples = Samples({"item": groups}, {n: Table.of({"x": c}) for n, c in columns.items()})
    return samples, Training(labels=labels, groups=groups, class_count=2)


@pytest.mark.parametrize("criterion", ["average_precision", "balanced_accuracy", "log_loss"])
def test_search_holds_groups_out(criterion):
    search = Search(classifier=Lookup(), grid={"feature": ["group", "signal"]}, criterion=criterion)
    assert search.summary(search.fit(*data(0))) == {"feature": "signal"}


def test_stack_ignores_a_useless_member_and_calibrates_the_other():
    stack = Stack(classifiers=(Lookup(feature="group"), Lookup(feature="signal")))
    state = stack.fit(*data(0))
    samples, training = data(1)
    probabilities = stack.predict(state, samples).probabilities
    accuracy = np.mean(probabilities.argmax(axis=1) == training.labels)
    assert state["weights"][0] < 0.1 < state["weights"][1]
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_ordinal_follows_a_scale_with_a_missing_step():
    labels = np.repeat([0, 1, 2, 4], 50)
    x = labels + np.random.default_rng(0).normal(0, 0.1, 200)
    samples = Samples({"item": np.arange(200)}, {"f": Table.of({"x": x})})
    ordinal = Ordinal(classifier=Logistic(c=100))
    state = ordinal.fit(samples, Training(labels=labels, groups=np.arange(200), class_count=6))
    probabilities = ordinal.predict(state, samples).probabilities
    assert (probabilities.argmax(axis=1) == labels).all()
    assert not probabilities[:, [3, 5]].any()
    assert np.allclose(probabilities.sum(axis=1), 1)
