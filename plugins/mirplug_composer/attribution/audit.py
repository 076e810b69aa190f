"""Faults of a collection that would flatter an evaluation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import combinations

from mirplug import Analysis, Grid, Item, Section, Text, Workspace
from mirplug_composer.attribution.likeness import Twins, near_duplicates
from mirplug_composer.attribution.names import name_key
from mirplug_composer.attribution.phrasing import counted, file_names, first_rows
from mirplug_composer.attribution.works import join_works, profiles

FEW_WORKS = 10
"""A class with fewer cannot be in each of the usual ten folds."""
_ROWS = 200
_TELLING = 0.9
_FEWEST_TO_TELL = 3


def audit(analyses: Sequence[Analysis], workspace: Workspace) -> list[Section]:
    items = [analysis.item for analysis in analyses]
    found = profiles(analyses, workspace)
    twins = near_duplicates([profile.sketches for profile in found])
    works = join_works(items, found, twins)
    labels = [item.truth for item in items]
    disputed = {pair for pair in twins if len({labels[pair.first], labels[pair.second]} - {""}) > 1}
    formats = [analysis.plan.reader_for(analysis.item.path).suffixes[0] for analysis in analyses]
    origins = {"format": formats, "encoder": [profile.encoder for profile in found]}
    empty = [[item.name] for item, profile in zip(items, found, strict=True) if not profile.notes]
    return [
        _finding(
            "One piece under two composers",
            _twins_grid(disputed, items, works),
            "Unless one only borrows from the other, a label is wrong. Keep one score of each "
            "pair, or leave both labels blank.",
        ),
        _finding(
            "Near-duplicates",
            _twins_grid(set(twins) - disputed, items, works),
            "A pair in one work shares a fold. A pair in two may be split between training and "
            "test, so give both the same work in the manifest. If one of a pair is to be "
            "attributed, leave the other out of training.",
        ),
        _finding(
            "Tiny classes",
            _tiny_classes(labels, works),
            f"With fewer than {FEW_WORKS} works, a class's accuracy says little.",
        ),
        _finding(
            "Labels that format or encoder predicts",
            _telling_origins(labels, origins),
            "A model may learn how these files were made rather than who wrote the music. Add "
            "scores of these composers from other sources, or test on another edition.",
        ),
        _finding(
            "Labels that may be one composer",
            _like_labels(labels),
            "Each is a class of its own. If they are one person, spell them alike.",
        ),
        _finding("Empty scores", Grid(["Score"], empty), "They have no notes. Leave them out."),
    ]


def _finding(title: str, grid: Grid, advice: str) -> Section:
    if not grid.rows:
        return Section(title, [Text("None found.")])
    return Section(title, [Text(f"{len(grid.rows):,} found. {advice}"), first_rows(grid, _ROWS)])


def _twins_grid(twins: Iterable[Twins], items: Sequence[Item], works: Sequence[str]) -> Grid:
    """List the pairs, first those that folds could split."""
    names = file_names([item.name for item in items])
    rows = [
        [
            "\n".join(f"{names[row]} ({items[row].truth or 'no label'})" for row in (a, b)),
            f"{shared:.0%}",
            "one" if works[a] == works[b] else "two",
        ]
        for a, b, shared in sorted(twins, key=lambda t: (works[t[0]] == works[t[1]], -t.shared, t))
    ]
    return Grid(["Scores", "Shared", "Works"], rows)


def _tiny_classes(labels: Sequence[str], works: Sequence[str]) -> Grid:
    scores = Counter(labels)
    sizes = Counter(label for label, _ in set(zip(labels, works, strict=True)) if label)
    tiny = sorted((size, label) for label, size in sizes.items() if size < FEW_WORKS)
    return Grid(["Label", "Works", "Scores"], [[name, size, scores[name]] for size, name in tiny])


def _telling_origins(labels: Sequence[str], origins: dict[str, list[str]]) -> Grid:
    """Find the labels that nearly all come from sources which give nearly nothing else."""
    rows, sizes = [], Counter(filter(None, labels))
    for kind, values in origins.items():
        by_value: dict[str, Counter[str]] = defaultdict(Counter)
        for label, value in zip(labels, values, strict=True):
            if label:
                by_value[value or "none named"][label] += 1
        if len(by_value) < 2:
            continue
        for label, size in sorted(sizes.items()):
            own = {
                value: counts[label]
                for value, counts in by_value.items()
                if counts[label] >= max(_TELLING * counts.total(), _FEWEST_TO_TELL)
            }
            if (told := sum(own.values())) >= _TELLING * size:
                rows.append([label, f"{kind}: {', '.join(own)}", f"{told} of {counted(size)}"])
    return Grid(["Label", "Predicted by", "For"], rows)


def _like_labels(labels: Sequence[str]) -> Grid:
    def alike(a: str, b: str) -> bool:
        words_a, words_b = (set(name.replace(",", " ").split()) for name in (a, b))
        return words_a <= words_b or words_b <= words_a or SequenceMatcher(a=a, b=b).ratio() > 0.85

    pairs = combinations(sorted(set(filter(None, labels))), 2)
    return Grid(["Label", "Label"], [pair for pair in pairs if alike(*map(name_key, pair))])
