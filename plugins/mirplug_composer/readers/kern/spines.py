"""The Humdrum grid: which cells belong to which voice, as spines split, join and change places."""

import re
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import NamedTuple

from mirplug_composer.readers import limits
from mirplug_composer.readers.limits import ScoreError

_REARRANGES = re.compile(r"\*(?:[v^x+-](?![^\t])|\*|S[/-])")
_PADDING = re.compile(r"\t[\t ]+| +\t[\t ]*")


@dataclass(eq=False)
class Staff:
    """A **kern spine with all its sub-spines."""

    interpretations: list[tuple[int, str]] = field(default_factory=list)
    """Each with the number of data rows above it."""


class Spine(NamedTuple):
    """An open column."""

    staff: Staff | None = None
    """None unless it is **kern."""
    layer: int = 0
    variant: bool = False
    """An ossia or other alternative to the main reading."""
    after: tuple[int, ...] = ()
    """The strands that it continues. A spine that has just been added has none."""


class Strand(NamedTuple):
    """The cells of one **kern spine between two rearrangements of the columns."""

    spine: Spine
    first_row: int
    rows: int


class Grid:
    """Sorts the **kern cells of a file into strands."""

    def __init__(self, text: str) -> None:
        self.tokens: list[str] = []
        """Strand after strand."""
        self.strands: list[Strand] = []
        self.staves: list[Staff] = []
        """From left to right."""
        self.references: list[tuple[str, str]] = []
        self.rows = 0
        self._spines: list[Spine] = []
        self._lines = _lines(text)
        self._read()

    def places(self, rows: list[int]) -> list[str]:
        """Name the lines of data rows."""
        if not rows:
            return []
        numbers = [number for number, line in enumerate(self._lines, 1) if line[:1] not in "*!"]
        return [f"line {numbers[row]}" for row in rows]

    def row_of(self, token: str) -> int:
        """Return the first data row that holds a token."""
        start, found = 0, []
        for strand in self.strands:
            cells = self.tokens[start : start + strand.rows]
            start += strand.rows
            if token in cells:
                found.append(strand.first_row + cells.index(token))
        return min(found)

    def _read(self) -> None:
        lines, pending, start = self._lines, list[str](), 0
        for index in [index for index, line in enumerate(lines) if line[:1] in "*!"]:
            pending += lines[start:index]
            line, start = lines[index], index + 1
            if line.startswith("!!!"):
                key, _, value = line.lstrip("!").partition(":")
                self.references.append((key.strip(), value.strip()))
            elif line.startswith("*"):
                cells = line.split("\t")
                rearranges = _REARRANGES.search(line)
                if rearranges or len(cells) != len(self._spines):
                    self._take(pending)
                    pending = []
                self._interpret(cells, self.rows + len(pending), f"line {start}")
                if rearranges:
                    self._rearrange(cells, f"line {start}")
        self._take(pending + lines[start:])
        if self._spines:
            raise ScoreError(
                "the file stops before its spines are closed with *-. It may have been cut short.",
                f"line {max(number for number, line in enumerate(lines, 1) if line)}",
            )
        if not self.staves:
            raise ScoreError("there is no **kern spine, so there are no notes to read.")

    def _take(self, rows: list[str]) -> None:
        """Deal data rows out to the open spines."""
        if not rows:
            return
        stride = len(self._spines) + 1
        # Each line end becomes a cell, so one slice shows whether all rows have the same width.
        cells = "\t\n\t".join(rows).split("\t")
        ends = cells[stride - 1 :: stride]
        if len(cells) != len(rows) * stride - 1 or ends.count("\n") != len(ends):
            row = next(row for row, line in enumerate(rows) if line.count("\t") != stride - 2)
            raise self._misfit(rows[row].count("\t") + 1, self.places([self.rows + row])[0])
        for column, spine in enumerate(self._spines):
            if spine.staff:
                self._spines[column] = Spine(*spine[:3], (len(self.strands),))
                self.strands.append(Strand(spine, self.rows, len(rows)))
                self.tokens += cells[column::stride]
        self.rows += len(rows)

    def _misfit(self, fields: int, place: str) -> ScoreError:
        if self._spines:
            return ScoreError(
                f"{len(self._spines)} spines are open, but the line has {fields}. "
                "Give each spine one field, with tabs between them.",
                place,
            )
        if self.staves:
            return ScoreError("there is more after the closing *-. Keep one score a file.", place)
        return ScoreError("this is not a kern score, which opens with **kern.", place)

    def _interpret(self, cells: list[str], row: int, place: str) -> None:
        if not self._spines and not self.staves and cells[0].startswith("**"):
            self._spines = [Spine()] * len(cells)
        if len(cells) != len(self._spines):
            raise self._misfit(len(cells), place)
        for spine, cell in zip(self._spines, cells, strict=True):
            if spine.staff and cell != "*":
                if cell[0] != "*" and cell != ".":
                    raise ScoreError(
                        f'"{cell}" stands among interpretations. Give it a line of its own.', place
                    )
                spine.staff.interpretations.append((row, cell))

    def _rearrange(self, cells: list[str], place: str) -> None:
        limits.refuse_past(limits.VOICES, len(cells), "spines", place)
        before, after = self._spines, list[Spine]()
        if exchanged := [column for column, cell in enumerate(cells) if cell == "*x"]:
            if len(exchanged) % 2:
                raise ScoreError("*x has no partner. Mark both spines that change places.", place)
            for left, right in zip(exchanged[::2], exchanged[1::2], strict=True):
                before[left], before[right] = before[right], before[left]
        for cell, run in groupby(zip(cells, before, strict=True), key=lambda pair: pair[0]):
            spines = [spine for _, spine in run]
            if cell == "*v":
                after.append(_joined(spines, place))
            elif cell != "*-":
                for spine in spines:
                    after += self._continuations(spine, cell, after)
        self._spines = after

    def _continuations(self, spine: Spine, cell: str, left: list[Spine]) -> list[Spine]:
        if cell == "*^":
            taken = {other.layer for other in self._spines + left if other.staff is spine.staff}
            return [spine, spine._replace(layer=next(n for n in count() if n not in taken))]
        if cell == "*+":
            return [spine, Spine()]
        if cell == "**kern" and not spine.staff:
            neighbour = next((other.staff for other in reversed(left) if other.staff), None)
            staff = Staff()
            self.staves.insert(self.staves.index(neighbour) + 1 if neighbour else 0, staff)
            limits.refuse_past(limits.VOICES, len(self.staves), "spines")
            return [Spine(staff)]
        if cell.startswith("**") and cell != "**kern":
            return [Spine()]
        if cell.startswith(("*S/", "*S-")):
            main = cell in ("*S/sic", "*S/fin", "*S-") or not spine.layer
            return [spine._replace(variant=cell == "*S/ossia" or not main)]
        return [spine]


def _joined(spines: list[Spine], place: str) -> Spine:
    if len(spines) == 1:
        raise ScoreError("*v has no neighbouring *v. Mark both spines that join.", place)
    kern = [spine for spine in spines if spine.staff]
    kept = [spine for spine in kern if not spine.variant] or kern or spines
    layer = min(spine.layer for spine in spines if spine.staff is kept[0].staff)
    after = {strand for spine in kept for strand in spine.after}
    return Spine(kept[0].staff, layer, kept[0].variant, tuple(after))


def _lines(text: str) -> list[str]:
    """Split at line ends alone, and drop the tabs and spaces that only line the columns up."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\t\t" in text or " \t" in text or "\t " in text:
        text = _PADDING.sub("\t", text)
    return [line.strip(" \t") for line in text.split("\n")]
