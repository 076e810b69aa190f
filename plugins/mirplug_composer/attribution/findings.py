"""What the terminal, the report and the files all need of an outcome, worked out only once."""

from weakref import WeakKeyDictionary

from mirplug import Outcome
from mirplug_composer.attribution.evidence import Explanation, explain
from mirplug_composer.attribution.recognition import Copies, copies
from mirplug_composer.attribution.verdicts import Verdict, verdicts

_VERDICTS: WeakKeyDictionary[Outcome, list[Verdict]] = WeakKeyDictionary()
_COPIES: WeakKeyDictionary[Outcome, Copies] = WeakKeyDictionary()
_EXPLANATIONS: WeakKeyDictionary[Outcome, dict[int, Explanation]] = WeakKeyDictionary()


def verdicts_of(outcome: Outcome) -> list[Verdict]:
    if outcome not in _VERDICTS:
        _VERDICTS[outcome] = verdicts(outcome)
    return _VERDICTS[outcome]


def copies_of(outcome: Outcome) -> Copies:
    if outcome not in _COPIES:
        _COPIES[outcome] = {} if outcome.held_out else copies(outcome)
    return _COPIES[outcome]


def explanations_of(outcome: Outcome, count: int) -> dict[int, Explanation]:
    """Explain the first `count` scores in the order of the verdicts, by row of the outcome."""
    known = _EXPLANATIONS.setdefault(outcome, {})
    rows = [row for work in verdicts_of(outcome) for row in work.rows][:count]
    known |= {row: explain(outcome, row) for row in rows if row not in known}
    return {row: known[row] for row in rows}
