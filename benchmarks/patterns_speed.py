"""Time the n-gram featurizer beside music21's jSymbolic extractors, in one process on one core.

    python benchmarks/patterns_speed.py [--scores 12] [--shared ../shared]

Both start from a parsed score. They compute different features, so agreement is checked on the
input: a file counts only if both readers find the same number of notes in it.
"""

import argparse
import csv
import random
import time
import warnings
from pathlib import Path

import music21
from music21.features import DataInstance, jSymbolic

import mirplug
from mirplug_composer.patterns.ngrams import Ngrams

EXTRACTORS = [each for each in jSymbolic.featureExtractors if not each.id.startswith("I")]
"""All but those of instruments, which fail on kern files that name none."""


def jsymbolic(stream):
    instance = DataInstance(stream)  # shared, so that each view of the score is made once
    return [extractor(instance).extract() for extractor in EXTRACTORS]


def cpu_seconds(function, argument):
    started = time.process_time()
    function(argument)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=int, default=12)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    corpus = options.shared / "kernscores"
    with (corpus / "manifest.csv").open(encoding="utf-8") as file:
        paths = [corpus / row["path"] for row in csv.DictReader(file)]
    random.Random(0).shuffle(paths)
    ours, theirs = [], []
    for path in paths:
        score = mirplug.read(path)
        stream = music21.converter.parse(path, forceSource=True, storePickle=False)
        notes = sum(len(chord.pitches) for chord in stream.flatten().notes if chord.quarterLength)
        if notes != len(score.notes):
            continue
        try:
            theirs.append(cpu_seconds(jsymbolic, stream))
        except music21.exceptions21.Music21Exception:
            continue
        ours.append(cpu_seconds(Ngrams(), mirplug.Features({"score": score})))
        print(f"{notes:6} notes {ours[-1] * 1000:6.1f} ms {theirs[-1]:6.2f} s  {path.name}")
        if len(ours) == options.scores:
            break
    print(f"ours {sum(ours):.3f} s, music21 {sum(theirs):.1f} s: {sum(theirs) / sum(ours):.0f}x")


if __name__ == "__main__":
    main()
