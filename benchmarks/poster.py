"""Cross-validate a recipe of the poster on one core, and time the authors' settings beside it.

python -m benchmarks.poster composer_paper --data ../shared/kernscores/manifest.csv
"""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import mirplug
from benchmarks.poster_dense import N, h_conv, h_harmonic

TUNING_FOLDS = ("0", "1")
"""The folds of fold_by_score on which the CNNs' defaults were chosen."""
AUTHORS_STEPS = 61 * 63
"""Steps an epoch, by epochs a fold."""


def authors_step_seconds(steps: int = 3) -> float:
    """Time the dense hybrid with the sizes in the authors' notebook, and keep the quickest step."""
    batch, patches, rows, spines, values, classes = 32, 3, 250, 6, 55, 19
    shapes = [
        *((3, N + values, 256), (3, 256, 256)),
        *((spines, 39, 64), (64, 512), (spines * values, 512)),
        (256 + 512, classes),
    ]
    weights = [(0.02 * torch.randn(shape)).requires_grad_() for shape in shapes]
    optimiser, seconds = torch.optim.Adam(weights), []
    x = (torch.rand(batch * patches, rows, spines, N + values) < 0.01).float()
    for _ in range(steps):
        start = time.process_time()
        voice = h_conv(x, torch.ones(x.shape[:3]), *weights[:2])
        # Their code has only the 40 windows that lie wholly in range.
        harmonic = h_harmonic(x, *weights[2:5], starts=40)
        h = torch.cat([voice, harmonic], dim=1).view(batch, patches, -1).mean(dim=1)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(h @ weights[5], torch.arange(batch) % classes).backward()
        optimiser.step()
        seconds.append(time.process_time() - start)
    return min(seconds)


def print_accuracy(title: str, outcome: mirplug.Outcome, rows: np.ndarray) -> None:
    labels = outcome["label"][rows]
    right = outcome["predicted"][rows] == labels
    balanced = np.mean([right[labels == label].mean() for label in np.unique(labels)])
    print(f"{title}: accuracy {right.mean():.1%}, balanced {balanced:.1%}, {len(right)} scores")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--data", help="a local copy's manifest; downloaded if left out")
    parser.add_argument("--fold-column", default="fold_by_score")
    parser.add_argument("--out", help="where to keep the run folder")
    parser.add_argument("--authors", action="store_true", help="also time the authors' settings")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MIRPLUG_CACHE"] = scratch  # empty, so that every fit is really made
        start = time.process_time()
        outcome = mirplug.run(
            arguments.recipe,
            data=arguments.data,
            out=arguments.out or Path(scratch, "run"),
            overrides={"evaluation.fold_column": arguments.fold_column},
            jobs=1,
            device="cpu",
        )
    seconds = (time.process_time() - start) / (outcome.metrics["folds"] + 1)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

    print_accuracy("All folds", outcome, np.arange(len(outcome)))
    if arguments.fold_column == "fold_by_score":
        print_accuracy("Folds not tuned on", outcome, ~np.isin(outcome["fold"], TUNING_FOLDS))
    for name, row in outcome.metrics["by_class"].items():
        print(f"  {name:14}{row['recall']:7.1%}")
    print(f"{seconds:.0f} CPU s a fit, with its share of reading and reporting")
    print(f"{gigabytes:.2f} GB at the peak")
    if arguments.authors:
        step = authors_step_seconds()
        fold = step * AUTHORS_STEPS
        print(f"Authors' settings: {step:.2f} CPU s a step, {fold / 3600:.1f} CPU hours a fold")
        print(f"Ours takes 1/{fold / seconds:.0f} of that")


if __name__ == "__main__":
    main()
