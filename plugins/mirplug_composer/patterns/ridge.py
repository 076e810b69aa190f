"""Kernel ridge regression on class indicators."""

from dataclasses import dataclass

import numpy as np

from mirplug import Classifier, Counts, Evidence, Prediction, Samples, SparseTable, State, Training


@dataclass(frozen=True, kw_only=True)
class KernelRidge(Classifier):
    """Ridge regression on weighted patterns, with calibrated probabilities."""

    penalty: float = 0.1
    """Strength of the ridge."""

    def fit(self, samples: Samples, training: Training) -> State:
        rows = _joined(samples)
        targets = np.eye(training.class_count)[training.labels] - 1 / training.class_count
        inverse = np.linalg.inv((rows @ rows.T).toarray() + self.penalty * np.eye(len(samples)))
        dual = inverse @ targets
        held_out = targets - dual / np.diag(inverse)[:, None]
        scales = np.geomspace(1, 30, 30)
        truth = (np.arange(len(samples)), training.labels)
        scale = max(scales, key=lambda s: np.log(_softmax(s * held_out)[truth]).sum())
        return {
            "weights": rows.T @ dual * scale,
            "rows": (rows.data, rows.indices, rows.indptr),
            "limit": np.quantile(-scale * held_out.max(axis=1), 0.93),
        }

    def predict(self, state: State, samples: Samples) -> Prediction:
        logits = _joined(samples) @ state["weights"]
        odd = -logits.max(axis=1)
        flags = (odd > state["limit"]).astype(int)
        return Prediction(_softmax(logits), {"unfamiliarity": odd, "unfamiliar": flags})

    def explain(self, state: State, sample: Samples, target: int, rival: int) -> Evidence:
        from scipy.sparse import csr_array

        lead = state["weights"][:, target] - state["weights"][:, rival]
        patterns, start = {}, 0
        for name, table in _tables(sample).items():
            row = table.values
            shares = row.data * lead[start + row.indices]
            patterns[name] = Counts(table.keys[row.indices], shares.astype(np.float32))
            start += len(table.keys)
        rows = csr_array(state["rows"], shape=(len(state["rows"][2]) - 1, start))
        return Evidence(patterns=patterns, similarity=rows @ _joined(sample).toarray()[0])


def _tables(samples):
    return {n: t for n, t in samples.features.items() if isinstance(t, SparseTable)}


def _joined(samples):
    from scipy.sparse import hstack

    return hstack([table.values for table in _tables(samples).values()], format="csr")


def _softmax(logits):
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
