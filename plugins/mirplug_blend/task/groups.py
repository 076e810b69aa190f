"""From pairs back to groups of voices."""

import heapq
from dataclasses import dataclass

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
    def cells(self) -> tuple[NDArray[np.intp], NDArray[np.intp], slice]:
        """Its pairs and measures, as an index into voices x voices x measures."""
        a, b = np.array(self.voices)[np.array(np.triu_indices(len(self.voices), 1))]
        return a, b, slice(self.first, self.last + 1)

    @property
    def size(self) -> int:
        """How many pairs and measures it accounts for."""
        return len(self.voices) * (len(self.voices) - 1) // 2 * (self.last - self.first + 1)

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
    """Describe voices x voices x measures by few groups, those that say most first.

    Giving each pair the highest strength among its groups brings `strengths` back.
    """
    groups = []
    for strength in np.unique(strengths[strengths > 0]).tolist():
        linked, left = strengths >= strength, strengths == strength
        candidates = {
            _prolonged(Group(voices=voices, first=at, last=at, strength=strength), linked)
            for at in range(linked.shape[2])
            for voices in cliques(linked[..., at], scores[..., at], left[..., at])
        }
        groups += _cover(sorted(candidates, key=_in_time), left)
    return sorted(groups, key=lambda group: (-group.size * group.strength, _in_time(group)))


def _prolonged(group: Group, linked: Links) -> Group:
    """Extend a group over the neighbouring measures in which its voices also blend."""
    a, b, _ = group.cells
    breaks = np.flatnonzero(np.r_[True, ~linked[a, b].all(axis=0), True]) - 1
    after = np.searchsorted(breaks, group.first)
    first, last = int(breaks[after - 1]) + 1, int(breaks[after]) - 1
    return Group(voices=group.voices, first=first, last=last, strength=group.strength)


def _cover(candidates: list[Group], left: Links) -> list[Group]:
    """Keep taking the group that accounts for most of what is `left`."""
    queue = [(-group.size, position) for position, group in enumerate(candidates)]
    heapq.heapify(queue)
    chosen = []
    while queue:
        promised, position = heapq.heappop(queue)
        cells = candidates[position].cells
        if (gain := int(left[cells].sum())) == -promised:
            chosen.append(candidates[position])
            left[cells] = False
        elif gain:
            heapq.heappush(queue, (-gain, position))
    return chosen


def _in_time(group: Group) -> tuple[int, int, Voices]:
    return group.first, group.last, group.voices
