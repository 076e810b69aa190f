"""The ABC reader. lytk turns the tune into MusicXML, which is then read like any other."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar
from xml.etree.ElementTree import Element

from mirplug import Score, read_text
from mirplug_composer.readers import limits
from mirplug_composer.readers.base import ScoreReader
from mirplug_composer.readers.limits import ScoreError
from mirplug_composer.readers.musicxml import document
from mirplug_composer.readers.musicxml.reader import score_of

_MEASURE_REST = re.compile(r"[ZX]0*([0-9]{1,9})")
_NOTE = re.compile(r"[A-Ga-gxz\]][,']*0*([0-9]{0,9})")
_FIELD = re.compile(r"[A-Za-z+]:|%")


@dataclass(frozen=True, kw_only=True)
class Abc(ScoreReader):
    """Reads a file of one ABC tune. Each V: field is a voice."""

    suffixes: ClassVar = (".abc",)
    megabytes: ClassVar = limits.ABC_MEGABYTES

    def parse(self, path: Path) -> Score:
        import lytk

        lines = [line.strip() for line in re.split(r"\r\n?|\n", read_text(path))]
        _check(lines)
        try:
            converted = lytk.to_musicxml(lytk.from_abc_string("\n".join(lines)))
        except lytk.LytkError as error:
            raise ScoreError(f"this is not ABC that can be read ({error}). Correct it.") from None
        root = document.tree(converted.encode())
        _keep_to_the_tune(root)
        score = score_of(root)
        return replace(score, records={k: v for k, v in score.records.items() if k != "ENC"})


def _check(lines: list[str]) -> None:
    """Refuse what lytk would cut short without a word."""
    tunes = [number for number, line in enumerate(lines, 1) if line.startswith("X:")]
    if len(tunes) > 1:
        raise ScoreError(
            f"a second tune begins here, of {len(tunes)}. Save each tune in a file of its own; "
            "if they are the parts of one piece, make each a V: field of one tune.",
            f"line {tunes[1]}",
        )
    rested = notes = 0
    for number, line in enumerate(lines, 1):
        if not _FIELD.match(line):
            rested += sum(map(int, _MEASURE_REST.findall(line)))
            limits.refuse_past(limits.MEASURES, rested, "measures", f"line {number}")
            # lytk cuts a long note into tied ones, so its length counts towards the work.
            notes += sum(int(length or 1) for length in _NOTE.findall(line))
            limits.refuse_past(limits.ABC_LENGTH, notes, "unit note lengths", f"line {number}")


def _keep_to_the_tune(root: Element) -> None:
    """Take out what the conversion made up: measure numbers, part names and playback speeds."""
    for measure in root.iter("measure"):
        measure.attrib.clear()
    for name in root.iter("part-name"):
        name.text = re.sub(r"^Part [0-9]+$", "", name.text or "")
    for sound in root.iter("sound"):  # it counts Q:1/8=100 as 100 quarter notes
        sound.attrib.clear()
