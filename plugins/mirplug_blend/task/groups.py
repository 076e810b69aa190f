"""From pairs back to groups of voices."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby

import numpy as np
from numpy.typing import NDArray

from mirplug_blend.task.ranges import Span

Voices = tuple[int, ...]
Links = NDArray[np.bool_]
Scores = NDArray[np.float32]


@dataclass(frozen=True, kw_only=True)
class Group:
    """Voices that blend through consecutive measures, all given as positions."""

    voices: Voices
    first: int
    last: int
    strength: int = 1

    @property
    def cells(self) -> tuple[list[int], list[int], slice]:
        """Its pairs and measures, as an index into voices x voices x measures."""
        return *_pairs(self.voices), slice(self.first, self.last + 1)

    @property
    def size(self) -> int:
        """Its area on the blend map."""
        return len(self.voices) * (self.last - self.first + 1)

    def span(self, numbers: NDArray[np.int64]) -> Span:
        return int(numbers[self.first]), int(numbers[self.last])


def partition(chances: Scores) -> Links:
    """Part one measure's voices into groups whose pairs, on average, more likely blend than not.

    Pairs are judged one by one, so taken as they are they make many groups that nearly coincide.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    distances = 1 - chances[np.triu_indices(len(chances), 1)].astype(np.float64).clip(0, 1)
    group = fcluster(linkage(distances, "average"), np.nextafter(0.5, 0), "distance")
    return np.asarray((group[:, None] == group) & ~np.eye(len(group), dtype=bool))


def cliques(linked: Links, scores: Scores, wanted: Links | None = None) -> list[Voices]:
    """Cover one measure's `wanted` links with sets of voices that are all `linked`.

    Each set grows from the surest link left, so the cost is never exponential.
    """
    left = np.triu(linked if wanted is None else wanted, 1)
    found = []
    while left.any():
        members = list(divmod(int(np.where(left, scores, -np.inf).argmax()), len(linked)))
        free = linked[members].all(axis=0)
        while free.any():
            # The voice with most friends among the rest leaves most room to grow.
            appeal = linked[:, free].sum(axis=1) + scores[members].mean(axis=0) / (scores.max() + 1)
            members.append(int(np.where(free, appeal, -np.inf).argmax()))
            free &= linked[members[-1]]
        left[np.ix_(members, members)] = False
        found.append(tuple(sorted(members)))
    return sorted(found, key=len, reverse=True)


def find_groups(strengths: NDArray[np.int8], scores: Scores) -> list[Group]:
    """Describe voices x voices x measures by groups, the largest and longest first.

    Giving each pair the highest strength among its groups brings `strengths` back.
    """
    groups: list[Group] = []
    for strength in np.unique(strengths[strengths > 0]).tolist():
        linked, wanted = strengths >= strength, strengths == strength
        measures = defaultdict(list)
        for at in range(linked.shape[2]):
            for voices in cliques(linked[..., at], scores[..., at], wanted[..., at]):
                measures[voices].append(at)
        for voices, found in measures.items():
            groups += (
                Group(voices=voices, first=first, last=last, strength=strength)
                for first, last in _passages(found, linked[_pairs(voices)].all(axis=0))
            )
    return sorted(groups, key=lambda g: (-g.size * g.strength, g.first, g.voices))


def _passages(measures: list[int], together: Links) -> Iterator[tuple[int, int]]:
    """Join a group's measures, also across any in which it is part of a larger group."""
    partings = np.cumsum(~together)
    for _, passage in groupby(measures, key=partings.__getitem__):
        first, *rest = passage
        yield first, rest[-1] if rest else first


def _pairs(voices: Voices) -> tuple[list[int], list[int]]:
    a, b = zip(*combinations(voices, 2), strict=True)
    return list(a), list(b)
