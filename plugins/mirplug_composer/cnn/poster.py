"""The accuracies that Verma and Thickstun published, set beside a run's."""

from dataclasses import dataclass

import numpy as np

from mirplug import Grid, Outcome, ReportSection, Section, Text

# Each composer's number of scores and the hybrid's accuracy in percent, in the poster's order.
_NINETEEN = {
    "Du Fay": (35, 74.3),
    "Ockeghem": (98, 72.4),
    "Busnois": (68, 60.3),
    "Martini": (122, 73.8),
    "Compere": (27, 37.0),
    "Josquin": (423, 82.3),
    "de la Rue": (178, 79.2),
    "Orto": (43, 48.8),
    "Japart": (22, 13.6),
    "Corelli": (188, 95.2),
    "Vivaldi": (33, 54.5),
    "Bach": (466, 97.6),
    "D. Scarlatti": (59, 72.9),
    "Haydn": (209, 82.3),
    "Mozart": (151, 67.5),
    "Beethoven": (169, 89.3),
    "Hummel": (24, 91.7),
    "Chopin": (76, 68.3),
    "Joplin": (47, 91.5),
}
_THREE = {"Bach": (466, 99.8), "Haydn": (209, 93.3), "Beethoven": (169, 86.4)}
# Each table with its overall accuracy, and what the authors found of the other models on it.
_TABLES = (
    (_NINETEEN, 81.7, " Their voice model alone reached 76.5%, and their harmonic model 79.7%."),
    (_THREE, 95.5, ""),
)


@dataclass(frozen=True, kw_only=True)
class PosterComparison(ReportSection):
    """Held-out accuracy by composer beside the poster's, for its 19 composers or its three."""

    def __call__(self, outcome: Outcome) -> Section | None:
        published = [table for table in _TABLES if set(table[0]) == set(outcome.classes)]
        if outcome.held_out is None or not published:
            return None
        (table, overall, others), truth = published[0], outcome.held_out.truth
        right = 100.0 * (outcome.predicted == truth)
        ours = {name: right[truth == outcome.classes.index(name)] for name in table}
        rows = [_row(name, len(ours[name]), ours[name].mean(), table[name][1]) for name in table]
        balanced = np.mean([(ours[name].mean(), table[name][1]) for name in table], axis=0)
        rows += [
            _row("Overall", len(right), right.mean(), overall),
            _row("Balanced", "", *balanced),
        ]
        text = (
            "The poster's column is the hybrid CNN of Verma and Thickstun (ISMIR 2019), on their "
            f"own draw of ten folds by score.{others}"
        )
        if any(len(ours[name]) != size for name, (size, _) in table.items()):
            text += " This run has other scores than theirs, so the columns are not comparable."
        header = ["Composer", "Scores", "This run", "Poster", "Difference"]
        return Section("Beside the poster", [Text(text), Grid(header, rows)])


def _row(name: str, scores: int | str, ours: float, theirs: float) -> list[object]:
    return [name, scores, f"{ours:.1f}%", f"{theirs:.1f}%", f"{ours - theirs:+.1f}"]
