"""Metrics on class numbers, in NumPy because intervals need them a thousand times over."""

import numpy as np
from numpy.typing import NDArray

Classes = NDArray[np.int64]
Floats = NDArray[np.float64]


def confusion(truth: Classes, predicted: Classes, class_count: int) -> Classes:
    """Count samples by true class (rows) and predicted class (columns)."""
    cells = np.bincount(truth * class_count + predicted, minlength=class_count**2)
    return cells.reshape(class_count, class_count)


def precision_recall_f1(matrix: Classes) -> tuple[Floats, Floats, Floats]:
    """Return each class's figures from a confusion matrix; 0 where they are undefined."""
    right, said, true = np.diag(matrix), matrix.sum(axis=0), matrix.sum(axis=1)
    f1 = 2 * right / np.maximum(said + true, 1)
    return right / np.maximum(said, 1), right / np.maximum(true, 1), f1


def balanced_accuracy(matrix: Classes) -> float:
    """Return the mean recall of the classes that occur."""
    return float(precision_recall_f1(matrix)[1][matrix.any(axis=1)].mean())


def quadratic_kappa(matrix: Classes) -> float:
    """Return Cohen's kappa with disagreements weighted by their squared distance."""
    ranks = np.arange(len(matrix))
    distance = np.subtract.outer(ranks, ranks) ** 2
    by_chance = (distance * np.outer(matrix.sum(axis=1), matrix.sum(axis=0))).sum() / matrix.sum()
    return float(1 - (distance * matrix).sum() / by_chance) if by_chance else 0.0


def precision_recall_curve(positive: NDArray[np.bool_], scores: Floats) -> tuple[Floats, Floats]:
    """Return precision and recall at each distinct score, from the highest down."""
    order = np.argsort(-scores)
    last_of_score = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    found = np.cumsum(positive[order])[last_of_score]
    return found / (last_of_score + 1), found / max(positive.sum(), 1)


def average_precision(positive: NDArray[np.bool_], scores: Floats) -> float:
    """Return the area under the precision-recall steps, as scikit-learn defines it."""
    precision, recall = precision_recall_curve(positive, scores)
    return float(precision @ np.diff(recall, prepend=0))


def reliability(truth: Classes, probabilities: Floats) -> tuple[Floats, Floats, Classes]:
    """Return mean confidence, accuracy and size of each occupied tenth of confidence."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    tenth = np.minimum((confidence * 10).astype(int), 9)
    sizes = np.bincount(tenth)
    used = sizes > 0
    means = [np.bincount(tenth, values)[used] / sizes[used] for values in (confidence, right)]
    return means[0], means[1], sizes[used]


def calibration_error(truth: Classes, probabilities: Floats) -> float:
    """Return the expected gap between confidence and accuracy, over ten equal bins."""
    confidence, accuracy, sizes = reliability(truth, probabilities)
    return float(np.average(np.abs(confidence - accuracy), weights=sizes))
