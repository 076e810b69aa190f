"""Matching the voices that an annotator typed to an excerpt's stems."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mirplug import InputError
from mirplug_blend.task.instruments import DESKS, INSTRUMENTS, KEYS, ROMAN, SCORE_ORDER

_SEPARATOR = re.compile(r"([,;+&/|\n]|(?<=\s)(?:and|und|et|with)(?=\s))", re.IGNORECASE)
_SUFFIX = re.compile(r"\.(wave?|flac|aif[fc]?)$", re.IGNORECASE)
_ORDINAL = re.compile(r"(?<!\d)([1-8])(?:st|nd|rd|th|ers?|ere|re|eme|te|o|mo|do)(?![a-z])")
_TRACK = re.compile(r"^(\d\d+|\d(?=_| -))(?=.*[^\W\d_])")  # of "01 Flute", but not "1. Violine"
_FILLERS = {"in", "en", "and", "und", "et", "the", "no"}
_LONGEST_PHRASE = 3


@dataclass(frozen=True)
class _Part:
    """What a name says, however it is spelt."""

    instruments: frozenset[str]
    desks: frozenset[int]
    """The 1 of "Violin I"."""
    keys: frozenset[str]
    """The F of "Horn in F", or the letter of a divided section."""
    words: frozenset[str]
    """All the rest, such as "solo"."""


def match_voices(text: str, stems: Sequence[str], *, place: str, excerpt: str) -> dict[str, int]:
    """Return the position in `stems` of each name that one cell lists."""
    found: dict[str, int] = {}
    for name in _names(text, stems):
        fitting = _fitting(name, stems)
        if len(fitting) != 1:
            both = " and ".join(f'"{stems[position]}"' for position in fitting)
            fault = f'"{name}" fits {both}; say which' if both else f'no stem is named "{name}"'
            raise InputError(f"{place}: {fault}.\nStems of {excerpt}: {', '.join(stems)}")
        found[name] = fitting[0]
    if len(set(found.values())) < 2:
        raise InputError(
            f'{place}: a blend needs two different voices, not "{text}". List the whole group '
            f"in one cell.\nStems of {excerpt}: {', '.join(stems)}"
        )
    return found


def score_order(names: Iterable[str]) -> list[str]:
    """Put voices in the order of a score. Those of no known instrument keep theirs, at the end."""

    def staff(name: str) -> tuple[int, list[int]]:
        part = _describe(name)
        if not part.instruments:
            return len(SCORE_ORDER), []
        return min(map(SCORE_ORDER.index, part.instruments)), sorted(part.desks)

    return sorted(names, key=staff)


def _names(text: str, stems: Sequence[str]) -> list[str]:
    """Split a list, but not a stem's own name that holds a separator, as "Vc+Cb" does."""
    pieces = _SEPARATOR.split(text)  # names at even positions, separators between them
    spelt = {_squeezed(stem) for stem in stems}
    reach = max((len(_SEPARATOR.split(stem)) for stem in stems), default=1)
    names: list[str] = []
    start = 0
    while start < len(pieces):
        ends = range(min(start + reach, len(pieces)), start, -2)
        end = next((e for e in ends if _squeezed("".join(pieces[start:e])) in spelt), start + 1)
        names += filter(None, ["".join(pieces[start:end]).strip()])
        start = end + 1
    for at, name in enumerate(names):
        if _squeezed(name) not in spelt and _is_only_a_desk(name):
            names[at] = _completed(name, names[:at][-1:], names[at + 1 : at + 2])
    return names


def _completed(desk: str, before: list[str], after: list[str]) -> str:
    """Give a bare number its instrument, as in "Horn 1 and 2" or "1st and 2nd violins"."""
    looks_ahead = not re.fullmatch(r"\d+|[ivIV]+", desk) and after and _opens_with_desk(after[0])
    for other in map(_describe, after if looks_ahead else before):
        if other.desks:
            return " ".join([*sorted(other.words), *sorted(other.instruments), desk])
    return desk


def _opens_with_desk(name: str) -> bool:
    return any(token in DESKS or token.isdecimal() for token in _tokens(name)[:1])


def _fitting(name: str, stems: Sequence[str]) -> list[int]:
    """Return the stems that the strictest successful comparison finds."""
    part = _describe(name)
    comparisons = (
        lambda stem: stem == name,
        lambda stem: _squeezed(stem) == _squeezed(name),
        lambda stem: bool(part.instruments or part.words) and _describe(stem) == part,
        lambda stem: _could_mean(part, stem),
    )
    for same in comparisons:
        if fitting := [position for position, stem in enumerate(stems) if same(stem)]:
            return fitting
    return []


def _could_mean(name: _Part, stem_name: str) -> bool:
    """Whether a name is a stem's with details left out, or with a key that the stem omits."""
    stem = _describe(stem_name)
    shared_stem = _SEPARATOR.search(stem_name) and set() < name.instruments <= stem.instruments
    return (
        bool(name.instruments or name.words)
        and (name.instruments == stem.instruments or bool(shared_stem))
        and name.desks <= (stem.desks or {1})
        and (name.keys <= stem.keys or not stem.keys)
        and name.words <= stem.words
    )


def _is_only_a_desk(name: str) -> bool:
    part = _describe(name)
    return bool(part.desks) and not (part.instruments or part.words)


@lru_cache(maxsize=4096)
def _squeezed(name: str) -> str:
    """Drop what file systems and typists vary: case, spaces, composed accents, the suffix."""
    return "".join(unicodedata.normalize("NFKC", _SUFFIX.sub("", name.strip())).casefold().split())


@lru_cache(maxsize=4096)
def _describe(name: str) -> _Part:
    tokens = _tokens(name)
    instruments: set[str] = set()
    keys: set[str] = set()
    words: set[str] = set()
    before: list[int] = []
    after: list[int] = []
    position, adjoining = 0, False
    while position < len(tokens):
        token, length = tokens[position], 1
        keyed = position > 0 and tokens[position - 1] in ("in", "en")
        if not keyed and (phrase := _phrase(tokens, position, INSTRUMENTS)):
            instruments.add(phrase[0])
            length, adjoining = phrase[1], True
        elif phrase := _phrase(tokens, position, KEYS):
            keys.add(phrase[0])
            length = phrase[1]
        elif token in DESKS or token.isdecimal():
            desk = DESKS.get(token) or int(token[:9])
            if adjoining or (words and not instruments and position == len(tokens) - 1):
                after.append(desk)
            elif token in DESKS or position == 0:
                before.append(desk)
            else:
                words.add(str(desk))
        elif token not in _FILLERS:
            words.add(token)
            adjoining = adjoining and token in ("solo", "tutti")
        position += length
    desks = frozenset(after or before)
    return _Part(frozenset(instruments), desks, frozenset(keys), frozenset(words))


def _tokens(name: str) -> list[str]:
    """Split into words and numbers in lower case, also where only a capital marks the break."""
    decomposed = unicodedata.normalize("NFKD", _SUFFIX.sub("", name.strip()).replace("♭", "b"))
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _TRACK.sub("", plain)).casefold()
    spaced = re.sub(r"^v(?=\W*(?:[12]|ii?)$)", "violin ", spaced)  # "V. II"
    # As a Roman numeral, "2nd" cannot be taken for the number of a track or of a movement.
    numbered = _ORDINAL.sub(lambda match: f" {ROMAN[int(match[1]) - 1]} ", spaced)
    return re.findall(r"\d+|[^\W\d_]+", numbered)


def _phrase(tokens: list[str], start: int, known: Mapping[str, str]) -> tuple[str, int] | None:
    """Return the meaning and length of the longest known phrase that begins at `start`."""
    for length in range(min(_LONGEST_PHRASE, len(tokens) - start), 0, -1):
        words = tokens[start : start + length]
        # "Violin I" is not "violini".
        if DESKS.keys().isdisjoint(words[1:]) and (meaning := known.get("".join(words))):
            return meaning, length
    return None
