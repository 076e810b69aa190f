"""Time the SVM beside scikit-learn's, then fit each classifier on 400,000 samples.

python benchmarks/blend_scale.py RENDERED
"""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
from blend import Rendering
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from mirplug import Samples, Table, Training
from mirplug.api import points_of
from mirplug_sklearn.models.perceptron import Perceptron
from mirplug_sklearn.models.svm import Svm
from mirplug_sklearn.models.trees import BoostedTrees


def beside_scikit_learn(samples, training):
    """Train on half of the pieces, and predict the others."""
    seen, unseen = (np.flatnonzero(training.groups % 2 == half) for half in (0, 1))
    svm, values = Svm(), samples.table().values
    gamma = svm.gamma / values.shape[1]

    def ours():
        state = svm.fit(samples.take(seen), training.take(seen))
        return svm.predict(state, samples.take(unseen)).probabilities[:, 1]

    def theirs(*steps):
        fitted = make_pipeline(StandardScaler(), *steps).fit(values[seen], training.labels[seen])
        return fitted.decision_function(values[unseen])

    for name, work in {
        "svm": ours,
        "Nystroem and LinearSVC": lambda: theirs(
            Nystroem(gamma=gamma, n_components=svm.landmarks, random_state=0), LinearSVC()
        ),
        "SVC, exact kernel": lambda: theirs(SVC(gamma=gamma)),
    }.items():
        start, scores = time.process_time(), work()
        precision = average_precision_score(training.labels[unseen], scores)
        print(f"{name}: {len(seen):,} samples, {time.process_time() - start:.1f} CPU s", end="")
        print(f", average precision {precision:.3f}", flush=True)


def at_scale(samples, training, size=400_000):
    """Fit on noisy copies of the samples."""
    rng, table = np.random.default_rng(0), samples.table()
    rows = rng.integers(len(samples), size=size)
    values = table.values[rows]
    values += 0.1 * table.values.std(axis=0) * rng.standard_normal(values.shape, np.float32)
    many = Samples({"item": rows}, {"copies": Table(values, table.columns)})
    print(f"{size:,} samples of {values.shape[1]} columns take {values.nbytes / 1e6:.0f} MB")
    for classifier in (Svm(), BoostedTrees(), Perceptron()):
        start = time.process_time()
        tracemalloc.start()
        classifier.fit(many, training.take(rows))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        seconds = time.process_time() - start
        print(f"{classifier.default_name()}: {seconds:.0f} CPU s, {peak / 1e6:.0f} MB more")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rendered", type=Path)
    with threadpool_limits(1):
        data = Rendering.of(points_of("blend_svm", {})[""], parser.parse_args().rendered)
        groups = np.unique(data.pieces, return_inverse=True)[1]
        training = Training(labels=data.labels, groups=groups, class_count=2)
        beside_scikit_learn(data.samples, training)
        at_scale(data.samples, training)
