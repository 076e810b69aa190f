"""Near-duplicates: scores that share most of their melodies, in any key, note values or format."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mirplug import Score
from mirplug_composer.patterns.texture import find, firsts

PHRASE = 8
"""Melodic intervals in a phrase: enough that unrelated pieces share few."""
NEAR_DUPLICATE = 0.3
"""The share of phrases from which two scores count as one piece."""
CONTAINED = 0.8
"""The share of its phrases from which a score counts as a part of another."""

_SKETCH = 256  # phrases kept of each score
_FEWEST_COMPARED = 16  # of a part's phrases; fewer could be stock figures
_NEIGHBOURS = 4
_SOURCES = 16  # of one score; a smaller part of it would have too few phrases in its sketch
_UNDERCOUNT = 4  # how far the links between neighbours may fall short of the phrases shared

_NO_PHRASE = np.iinfo(np.uint32).max

Sketch = NDArray[np.uint32]


class Twins(NamedTuple):
    first: int
    second: int
    shared: float
    """Share of the phrases of either score that both have, or of a part's that its source has."""


def sketches(score: Score) -> tuple[Sketch, Sketch]:
    """Return the lowest hashes of a score's phrases: a sample that its copies would draw too.

    The first follows each voice, and so survives a voice added or rewritten. The second follows
    the highest note of each onset, and so survives another split into voices.
    """
    notes = score.notes
    pitch = notes["pitch"].astype(np.int64) - notes["editorial"]
    voice = notes["voice"].astype(np.int64)
    by_voice, as_one = (_phrases(line, notes["onset"], pitch) for line in (voice, 0 * voice))
    return np.unique(by_voice)[:_SKETCH], np.unique(as_one)[:_SKETCH]


def _phrases(line: NDArray[np.int64], onset: NDArray[Any], pitch: NDArray[np.int64]) -> Sketch:
    """Hash the runs of intervals between the top notes of each line."""
    order = np.lexsort((-pitch, onset, line))
    line, onset, pitch = line[order], onset[order], pitch[order]
    top = (np.diff(line, prepend=-1) != 0) | (np.diff(onset, prepend=-1) != 0)
    line, pitch = line[top], pitch[top]
    # Editions differ in ties and in repeated notes, so only changes of pitch count.
    moves = (np.diff(line, prepend=-1) != 0) | (np.diff(pitch, prepend=-1) != 0)
    line, intervals = line[moves], np.diff(pitch[moves]).astype(np.uint64)
    length = min(PHRASE, len(intervals))  # a fragment is its own one phrase
    count = len(line) - length
    hashes = np.zeros(count, np.uint64)
    for step in range(length):
        hashes = (hashes + intervals[step : step + count]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return np.asarray(hashes[line[:count] == line[length:]] >> np.uint64(32), np.uint32)


def near_duplicates(scores: Sequence[tuple[Sketch, Sketch]]) -> list[Twins]:
    """Find the pairs that are one piece, in time that grows as the number of scores does."""
    candidates = {pair for kind in zip(*scores, strict=True) for pair in _candidates(kind)}
    pairs = (Twins(a, b, max(map(_shared, scores[a], scores[b]))) for a, b in sorted(candidates))
    return [pair for pair in pairs if pair.shared >= NEAR_DUPLICATE]


def padded(score: tuple[Sketch, Sketch]) -> Sketch:
    """Return a score's sketches as two rows of the length that all scores' have."""
    rows = np.full((len(score), _SKETCH), _NO_PHRASE, np.uint32)
    for row, sketch in zip(rows, score, strict=True):
        row[: len(sketch)] = sketch
    return rows


def sources(asked: Sketch, known: Sketch) -> list[list[int]]:
    """Return, for each asked score, the known ones that are the same music. Both are padded."""
    found = (find(np.unique(asked), known) >= 0) & (known != _NO_PHRASE)
    order = np.argsort(known[found])
    hashes, owners = known[found][order], np.nonzero(found)[0][order]
    return [_sources_of(unpadded(score), hashes, owners, known) for score in asked]


def _sources_of(
    score: tuple[Sketch, Sketch], hashes: Sketch, owners: NDArray[np.intp], known: Sketch
) -> list[int]:
    """`hashes` are the known scores' phrases in order, and `owners` says whose each one is."""
    phrases = np.concatenate(score)
    stops = hashes.searchsorted(phrases, "right")
    counts = stops - hashes.searchsorted(phrases)
    links = owners[np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())]
    others, shared = np.unique(links, return_counts=True)
    enough = shared >= min(CONTAINED * _FEWEST_COMPARED, NEAR_DUPLICATE * min(map(len, score)))
    return [
        other
        for other in others[enough][np.argsort(-shared[enough], kind="stable")[:_SOURCES]].tolist()
        if max(map(_shared, score, unpadded(known[other]))) >= NEAR_DUPLICATE
    ]


def unpadded(score: Sketch) -> tuple[Sketch, Sketch]:
    by_voice, as_one = (row[row != _NO_PHRASE] for row in score)
    return by_voice, as_one


def _shared(a: Sketch, b: Sketch) -> float:
    """Estimate how much two scores have in common from the lowest hashes of their union."""
    merged = np.sort(np.concatenate([a, b]))  # np.union1d is several times slower
    union = merged[firsts(merged)][:_SKETCH]
    in_a, in_b = (int(each.searchsorted(union.max(initial=0), "right")) for each in (a, b))
    both, fewer = in_a + in_b - len(union), min(in_a, in_b)
    of_either = both / max(len(union), 1)
    is_part = of_either < NEAR_DUPLICATE and both >= CONTAINED * fewer and fewer >= _FEWEST_COMPARED
    return both / fewer if is_part else of_either


def _candidates(sketches: Sequence[Sketch]) -> list[tuple[int, int]]:
    """Pair each score with the next few that have each of its phrases.

    A stock figure that thousands of scores have thus costs no more than a rare one, and any
    number of copies of a piece are still linked in a chain.
    """
    sizes = np.array([len(each) for each in sketches])
    hashes = np.concatenate(sketches)
    order = np.argsort(hashes, kind="stable")
    hashes, owners = hashes[order], np.repeat(np.arange(len(sketches)), sizes)[order]
    links = [
        (owners[:-step] * len(sketches) + owners[step:])[hashes[:-step] == hashes[step:]]
        for step in range(1, _NEIGHBOURS + 1)
    ]
    pairs, counts = np.unique(np.concatenate(links), return_counts=True)
    first, second = np.divmod(pairs, len(sketches))
    likely = counts * _UNDERCOUNT >= NEAR_DUPLICATE * np.maximum(sizes[first], sizes[second])
    likely |= counts >= CONTAINED * _FEWEST_COMPARED
    return list(zip(first[likely].tolist(), second[likely].tolist(), strict=True))
