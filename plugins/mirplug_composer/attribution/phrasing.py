"""Numbers and odds in the words that the terminal and the report share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath

from mirplug import Grid


def counted(count: int, noun: str = "score") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else words[0]


def file_names(paths: Sequence[str]) -> list[str]:
    """Shorten each path to its file's name, unless another file has that name too."""
    names = [PureWindowsPath(path).name for path in paths]  # it splits at either kind of slash
    uses = Counter(dict(zip(paths, names, strict=True)).values())
    return [name if uses[name] == 1 else path for name, path in zip(names, paths, strict=True)]


def first_rows(grid: Grid, count: int) -> Grid:
    """Cut a grid short, and say so."""
    if len(grid.rows) <= count:
        return grid
    cut = f"These are the first {count:,} of {len(grid.rows):,}."
    return Grid(grid.header, grid.rows[:count], f"{grid.caption} {cut}".strip())


def percent(probability: float) -> str:
    """Never say 100% or 0%: no corpus is large enough to vouch for such odds."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def answer_cells(odds: Mapping[str, float], *, unfamiliar: bool) -> list[str]:
    """Return the attribution, its probability and the runner-up, from odds in falling order."""
    (first, probability), (second, next_probability), *_ = odds.items()
    if unfamiliar:
        return ["unfamiliar", "", f"nearest: {first}"]
    return [first, percent(probability), f"{second} {percent(next_probability)}"]


def answer_sentence(subject: str, odds: Mapping[str, float], *, unfamiliar: bool) -> str:
    first, probability, runner_up = answer_cells(odds, unfamiliar=False)
    if unfamiliar:
        return (
            f"{subject} is unlike anything in training, so it is attributed to nobody. The "
            f"nearest class is {first}, but the model's odds do not hold for such music."
        )
    return f"{subject} is attributed to {first} with probability {probability} (next: {runner_up})."
