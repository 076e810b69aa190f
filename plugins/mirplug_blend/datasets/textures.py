"""The .orch files of Le, Giraud, Levé and Maccarini: which instruments form a layer, and when."""

import re
from collections import defaultdict
from pathlib import Path

from mirplug import read_text
from mirplug_blend.datasets.tables import Group

_RELATIONS = {"u": "unison", "p": "parallel", "h": "homorhythm", "": "unspecified"}
# [48-50]  <arr(ab)|hh00>  ~a:mel-u h:harm-u   has a letter for each instrument's layer, 0 for
# none, and brackets round the layers of a divided one.
_ROW = re.compile(r"\[(?P<first>\d+)(?:-(?P<last>\d+))?\]\s*<(?P<seats>[^>]*)>(?P<roles>.*)")


def read_layers(path: Path) -> dict[int, list[Group]]:
    """Return the layers of each annotated measure, with the relation within each."""
    instruments: list[str] = []
    layers: dict[int, list[Group]] = defaultdict(list)
    for line in read_text(path).splitlines():
        text = line.partition("#")[0].strip()
        if text.startswith("InstList:"):  # InstList: Wood:Fl.Ob|Brass:Hrn
            instruments = re.findall(r"(\w+)(?=[.|]|$)", text)
        elif row := _ROW.match(text):
            seats = dict(zip(instruments, re.findall(r"\(\w+\)|\w", row["seats"]), strict=True))
            relations = dict(re.findall(r"(\w):\w*-([uph])", row["roles"]))
            for letter in sorted(set(re.findall(r"[^\W0]", row["seats"]))):
                voices = tuple(voice for voice, seat in seats.items() if letter in seat)
                for measure in range(int(row["first"]), int(row["last"] or row["first"]) + 1):
                    layers[measure].append((voices, _RELATIONS[relations.get(letter, "")]))
    return dict(layers)
