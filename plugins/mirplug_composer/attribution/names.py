"""Names as people type them: one composer or work, whatever its case, spacing and accents."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from mirplug import folded

# What R, Excel and databases write into an empty cell.
_MISSING = {"na", "n/a", "#n/a", "null"}


def name_key(name: str) -> str:
    """Return what all spellings of a name share, or "" for a blank such as "?" or "NA"."""
    key = " ".join(folded(name).replace(".", " ").split())
    return key if key not in _MISSING and any(map(str.isalnum, key)) else ""


def one_spelling(names: Sequence[str]) -> list[str]:
    """Respell each name in its commonest way; of equally common ways, "Bach" comes first."""
    tidy = [" ".join(unicodedata.normalize("NFKC", name).split()) for name in names]
    uses = Counter(tidy)
    keys = {name: name_key(name) for name in uses}
    ranked = sorted(uses, key=lambda name: (uses[name], _mixed_case(name), -len(name), name))
    chosen = {keys[name]: name for name in ranked} | {"": ""}
    return [chosen[keys[name]] for name in tidy]


def _mixed_case(name: str) -> bool:
    return not name.islower() and not name.isupper()
