"""Which scores are one work: by the manifest, by their records, or by their notes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirplug import Analysis, Item, Workspace
from mirplug_composer.attribution.likeness import Sketch, Twins, near_duplicates, sketches, unpadded
from mirplug_composer.attribution.manifests import LISTED_IN
from mirplug_composer.attribution.names import name_key
from mirplug_composer.attribution.parents import Work, parent_work
from mirplug_composer.attribution.samples import score_of

_MOST_MOVEMENTS = 40


@dataclass(frozen=True, eq=False)
class Profile:
    """All that grouping and the audit keep of a score."""

    work: Work
    sketches: tuple[Sketch, Sketch]
    notes: int
    encoder: str


def profiles(analyses: Sequence[Analysis], workspace: Workspace) -> list[Profile]:
    return workspace.map(_profile, analyses, "Comparing scores")


def _profile(analysis: Analysis) -> Profile:
    score = score_of(analysis)
    # The record often ends in a date or a version, which would make each file's encoder unique.
    encoder = re.sub(r"[\s,(]*\d.*", "", score.records.get("ENC", ""), flags=re.S)
    work = _named_work(analysis.item, score.records)
    return Profile(work, sketches(score), len(score.notes), encoder)


def works_of(analyses: Sequence[Analysis]) -> list[Work]:
    """Return the work that the manifest or else the file names. A lone score is its own."""
    items = [analysis.item for analysis in analyses]
    named = [_named_work(a.item, {} if a.item.group else score_of(a).records) for a in analyses]
    return _without_collections(items, named)


def _named_work(item: Item, records: Mapping[str, str]) -> Work:
    if not item.group and (parent := parent_work(records)):
        # Many composers wrote a Missa L'homme armé.
        composer = item.truth or records.get("COM") or records.get("COA", "")
        return Work(parent.title, (name_key(composer), *parent.key))
    return Work(title := item.group or item.name, (title, item.columns.get(LISTED_IN, "")))


def _without_collections(items: Sequence[Item], works: Sequence[Work]) -> list[Work]:
    """Disbelieve records that make one work of too many scores: it could never be learnt from."""
    sizes = Counter(work.key for work in works)
    return [
        work if sizes[work.key] <= _MOST_MOVEMENTS else _named_work(item, {})
        for item, work in zip(items, works, strict=True)
    ]


def fold_groups(analyses: Sequence[Analysis], workspace: Workspace) -> list[str]:
    """Name each score's group: its work, joined by near-duplicates unless the manifest decides."""
    items = [analysis.item for analysis in analyses]
    if all(item.group for item in items):
        return [str(item.group) for item in items]
    found = profiles(analyses, workspace)
    return join_works(items, found, near_duplicates([profile.sketches for profile in found]))


def join_works(
    items: Sequence[Item], found: Sequence[Profile], twins: Iterable[Twins]
) -> list[str]:
    """Name each group after its first score, or after that score's work in the manifest."""
    firsts: dict[tuple[str, ...], int] = {}
    works = _without_collections(items, [profile.work for profile in found])
    links = [(row, firsts.setdefault(work.key, row)) for row, work in enumerate(works)]
    links += [(a, b) for a, b, _ in twins if not (items[a].group and items[b].group)]
    return [items[first].group or items[first].name for first in _first_linked(links, len(items))]


def votes(movements: Sketch) -> NDArray[np.float64]:
    """Return each movement's say in a verdict, from padded sketches. Near-duplicates share one."""
    if len(movements) <= 2:  # two have equal says either way
        return np.ones(len(movements))
    twins = near_duplicates([*map(unpadded, movements)])
    firsts = _first_linked([(a, b) for a, b, _ in twins], len(movements))
    return 1 / np.bincount(firsts)[firsts]


def _first_linked(links: Sequence[tuple[int, int]], count: int) -> NDArray[np.int64]:
    """Return, for each of `count` things, the first that a chain of links joins it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array(links, np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(count, count))
    _, components = connected_components(graph, directed=False)
    return np.asarray(np.unique(components, return_index=True)[1][components], np.int64)
