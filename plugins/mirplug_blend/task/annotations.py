"""Reading the workbook in which a researcher says which voices blend where."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from mirplug import Cell, InputError, Sheet, column_key, read_sheets
from mirplug_blend.task.excerpts import EXCERPT_HEADERS, Titles
from mirplug_blend.task.ranges import Span, ordered, read_measure, read_spans

HIGHEST_RATING = 5
REVIEWED = "reviewed"

_COLUMNS = {
    "excerpt": EXCERPT_HEADERS,
    "start_measure": ("start", "from", "first_measure", "start_bar", "first_bar", "measure_start"),
    "end_measure": ("end", "to", "last_measure", "end_bar", "last_bar", "measure_end"),
    "measures": ("measure", "bars", "bar", "mm", "measure_range"),
    "voices": ("instruments", "parts", "stems", "blending_voices"),
    "rating": ("strength", "blend_rating", "blend_strength"),
    "annotator": ("rater", "annotated_by"),
}

Row = Mapping[str, Cell]


@dataclass(frozen=True, kw_only=True)
class Mark:
    """One row of the workbook: a group of voices, or measures that somebody reviewed."""

    spans: tuple[Span, ...]
    spans_place: str
    voices: str = ""
    """As typed. Empty where the row only says that its measures were reviewed."""
    voices_place: str = ""
    rating: int | None = None
    annotator: str = ""


def read_annotations(path: Path, titles: Titles) -> dict[str, tuple[Mark, ...]]:
    """Return the rows of each excerpt that has any."""
    sheets = read_sheets(path, _COLUMNS, [("measures", "start_measure")])
    marks: dict[str, list[Mark]] = {}
    annotators: dict[str, str] = {}
    for sheet in filter(_lists_marks, sheets):
        for excerpt, row in _rows_by_excerpt(sheet, titles, alone=len(sheets) == 1):
            typed = " ".join(_text(row, "annotator").split())
            annotator = annotators.setdefault(typed.casefold(), typed)
            marks.setdefault(excerpt, []).append(_mark(row, annotator))
    if not marks:
        raise InputError(f"{path}: there are no annotations under the header.")
    return {excerpt: tuple(rows) for excerpt, rows in marks.items()}


def _lists_marks(sheet: Sheet) -> bool:
    title = column_key(sheet.title or "")
    if "voices" in sheet.columns or REVIEWED in title:
        return True
    if title == "excerpts":
        return False
    raise InputError(
        f'{sheet.place}: there are measures but no "voices" column. Its columns are: '
        f"{', '.join(sheet.columns)}."
    )


def _rows_by_excerpt(sheet: Sheet, titles: Titles, *, alone: bool) -> Iterator[tuple[str, Row]]:
    """A row with no excerpt continues the one above it, or else belongs to the sheet's."""
    excerpt = None
    for row in sheet.rows:
        if _text(row, "excerpt"):
            excerpt = titles.named(row["excerpt"].text, row["excerpt"].place)
        if not any(_text(row, column) for column in ("voices", "measures", "start_measure")):
            continue
        if excerpt is None and alone and len(titles.names) == 1:
            excerpt = titles.names[0]
        if excerpt is None and sheet.title is None:
            raise InputError(f'{sheet.place}: an "excerpt" column must name each row\'s folder.')
        excerpt = excerpt or titles.named(sheet.title or "", sheet.place)
        yield excerpt, row


def _mark(row: Row, annotator: str) -> Mark:
    spans, place = _spans(row)
    if "voices" not in row or row["voices"].text.casefold() == REVIEWED:
        return Mark(spans=spans, spans_place=place, annotator=annotator)
    if not row["voices"].text:
        raise row["voices"].error(
            f'the voices are missing. Write "{REVIEWED}" if the row lists reviewed measures.'
        )
    return Mark(
        spans=spans,
        spans_place=place,
        voices=row["voices"].text,
        voices_place=row["voices"].place,
        rating=_rating(row["rating"]) if _text(row, "rating") else None,
        annotator=annotator,
    )


def _spans(row: Row) -> tuple[tuple[Span, ...], str]:
    if "measures" in row and not _text(row, "start_measure"):
        return tuple(read_spans(row["measures"])), row["measures"].place
    start = row["start_measure"]
    if "end_measure" not in row:
        raise start.error('there is a start but no "end_measure" column.')
    end = row["end_measure"]
    if not end.text or end.text == start.text:  # one measure, or a range merged over both cells
        return tuple(read_spans(start)), start.place
    return (ordered(end, read_measure(start), read_measure(end)),), end.place


def _rating(cell: Cell) -> int:
    if not 0 <= (rating := cell.integer()) <= HIGHEST_RATING:
        raise cell.error(f"a rating is from 0 (no blend) to {HIGHEST_RATING}, not {rating}.")
    return rating


def _text(row: Row, column: str) -> str:
    return row[column].text if column in row else ""
