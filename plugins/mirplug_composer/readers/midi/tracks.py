"""The tracks of a standard MIDI file, read by symusic."""

import struct
from collections.abc import Iterator
from typing import Any

from mirplug_composer.readers import limits
from mirplug_composer.readers.limits import ScoreError

_HEADER = struct.Struct(">4sIHHh")
_CHUNK = struct.Struct(">4sI")
_EXPORT_AGAIN = "Export it again as a type 0 or type 1 MIDI file."


def read_tracks(content: bytes) -> tuple[int, list[Any]]:
    """Return the ticks in a quarter note, and a `symusic.Score` for each track.

    symusic splits a track wherever its channel or program changes (as from arco to pizzicato)
    and forgets what belonged together, so it is given one track at a time.
    """
    import symusic

    if content.startswith(b"RIFF"):
        content = content[content.find(b"MThd") :]
    if not content.startswith(b"MThd") or len(content) < _HEADER.size:
        raise ScoreError(f"this is not a MIDI file. {_EXPORT_AGAIN}")
    _, size, kind, count, ticks = _HEADER.unpack_from(content)
    if kind > 1 and count > 1:
        raise ScoreError(f"it holds several separate pieces (type {kind}). {_EXPORT_AGAIN}")
    if ticks <= 0:
        raise ScoreError("it counts time in SMPTE frames, not in beats. Export it with beats.")
    limits.refuse_past(limits.VOICES, count, "tracks")
    header, chunks = _HEADER.pack(b"MThd", 6, 1, 1, ticks), _chunks(content, _CHUNK.size + size)
    tracks = []
    for number in range(1, count + 1):
        if (chunk := next(chunks, None)) is None:
            raise ScoreError(f"the file is cut short. {_EXPORT_AGAIN}", f"track {number}")
        try:
            tracks.append(symusic.Score.from_midi(header + chunk))
        except (RuntimeError, ValueError, IndexError, OverflowError):
            raise ScoreError(
                f"its events are damaged. {_EXPORT_AGAIN}", f"track {number}"
            ) from None
    return ticks, tracks


def _chunks(content: bytes, start: int) -> Iterator[bytes]:
    while start + _CHUNK.size <= len(content):
        tag, size = _CHUNK.unpack_from(content, start)
        stop = start + _CHUNK.size + size
        if tag == b"MTrk" and stop <= len(content):
            yield content[start:stop]
        start = stop
