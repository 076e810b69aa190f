"""What an n-gram is: traits of successive events, packed into one whole number."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from mirplug_composer.patterns.texture import Ints

SHAPE_BITS = 56
"""A key holds its traits below this bit, and its shape's place in the family above it."""


@dataclass(frozen=True, eq=False)
class Trait:
    """One thing to say of an event, as a number from 0, or -1 where it does not apply."""

    size: int
    words: Callable[[int], str]
    leads_on: bool = False
    """Whether it speaks of the way to the next event, as an interval does."""


@dataclass(frozen=True, eq=False)
class Chain:
    """Events that follow one another: the notes of lines, or chords, or pairs of notes."""

    onset: Ints
    following: Ints
    """Each event's next event, or -1."""
    traits: Mapping[Trait, Ints]


@dataclass(frozen=True, eq=False)
class Shape:
    """The traits that a pattern reads at each of a few successive events."""

    title: str
    chain: str
    steps: tuple[tuple[Trait, ...], ...]

    def occurrences(self, chain: Chain) -> tuple[Ints, Ints, Ints]:
        """Return the key, the first event and the last event of every pattern in a chain."""
        first = event = np.arange(len(chain.onset))
        keys = np.zeros(len(event), np.int64)
        for step, traits in enumerate(self.steps, 1):
            whole = np.ones(len(event), bool)
            for trait in traits:
                values = chain.traits[trait][event]
                keys = keys * trait.size + values
                whole &= values >= 0
            if step < len(self.steps) or any(trait.leads_on for trait in traits):
                event = chain.following[event]
                whole &= event >= 0
            keys, first, event = keys[whole], first[whole], event[whole]
        return keys, first, event

    def describe(self, key: int) -> str:
        steps = []
        for traits in reversed(self.steps):
            words = []
            for trait in reversed(traits):
                key, value = divmod(key, trait.size)
                words.append(trait.words(value))
            steps.append(", ".join(reversed(words)))
        return f"{self.title}: {'; '.join(reversed(steps))}"
