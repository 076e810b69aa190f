"""The report's account of each attribution."""

from collections.abc import Mapping

from mirplug import Grid, Outcome, Part, Section, Text
from mirplug_composer.attribution.evidence import Explanation
from mirplug_composer.attribution.passages import measure_words
from mirplug_composer.attribution.phrasing import answer_sentence, counted, percent
from mirplug_composer.attribution.piano_roll import evidence_chart
from mirplug_composer.attribution.verdicts import ranked, unfamiliar_rows


def evidence_section(outcome: Outcome, explanations: Mapping[int, Explanation]) -> Section:
    flagged = unfamiliar_rows(outcome)
    parts: list[Part] = []
    if len(explanations) < len(outcome):
        parts.append(
            Text(
                f"{len(explanations):,} of the {counted(len(outcome))} are explained here, as "
                "`task.explained` says. To see the evidence for another, predict it on its own."
            )
        )
    for place, (row, explanation) in enumerate(explanations.items()):
        odds = ranked(outcome, outcome.probabilities[row])
        answer = f"{explanation.target} {percent(odds[explanation.target])}"
        title = f"{explanation.name}: {'unfamiliar' if flagged[row] else answer}"
        sentence = answer_sentence("This score", odds, unfamiliar=flagged[row])
        opening = f"{sentence} " if len(outcome) > 1 else ""
        account = [Text(opening + _passages(explanation)), *_account(explanation)]
        parts.append(Section(title, account, opened=place == 0))
    return Section("Evidence", parts)


def _passages(explanation: Explanation) -> str:
    numbers, sides = explanation.score.measures["number"], explanation.target
    named = [measure_words(numbers[passage].tolist()) for passage in explanation.passages()]
    if not named:
        return f"No passage on its own speaks for {sides} rather than {explanation.rival}."
    return (
        f"The passages that speak most for {sides} rather than {explanation.rival} are "
        f"mm. {', '.join(named)}."
    )


def _account(explanation: Explanation) -> list[Part]:
    parts: list[Part] = [evidence_chart(explanation)]
    for side, sign in ((explanation.target, 1), (explanation.rival, -1)):
        rows = [
            [pattern.words, measure_words(pattern.measures), f"{sign * pattern.weight:.3f}"]
            for pattern in explanation.patterns
            if sign * pattern.weight > 0
        ]
        if rows:
            parts.append(Grid([f"Patterns for {side}", "Measures", "Log odds"], rows))
    if explanation.patterns:
        parts.append(Text("These weigh most, but the answer rests on many more that weigh little."))
    if explanation.similar:
        rows = [[each.name, each.label, f"{each.similarity:.2f}"] for each in explanation.similar]
        parts.append(Grid(["Most similar in training", "Label", "Similarity"], rows))
    return parts
