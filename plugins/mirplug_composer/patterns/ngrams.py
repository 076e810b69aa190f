"""The featurizer that counts patterns, names them and finds them again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mirplug import Counts, Features, Featurizer, Occurrences
from mirplug_composer.patterns.chains import chains
from mirplug_composer.patterns.families import FAMILIES
from mirplug_composer.patterns.shapes import SHAPE_BITS, Chain
from mirplug_composer.patterns.texture import TICKS, Texture


@dataclass(frozen=True, kw_only=True)
class Ngrams(Featurizer):
    """Counts of short melodic, rhythmic, harmonic and contrapuntal patterns."""

    editorial_accidentals: bool = False
    """Whether to hear the accidentals that an editor added, which are not the composer's."""

    requires: ClassVar = ("score",)
    provides: ClassVar = tuple(FAMILIES)

    def __call__(self, features: Features) -> dict[str, Counts]:
        events = self._chains(features)
        return {name: Counts.of(_occurrences(name, events).keys) for name in self.provides}

    def describe(self, feature: str, key: int) -> str:
        shape, traits = divmod(int(key), 1 << SHAPE_BITS)
        return FAMILIES[feature][shape].describe(traits)

    def locate(self, features: Features, feature: str) -> Occurrences:
        return _occurrences(feature, self._chains(features))

    def _chains(self, features: Features) -> Mapping[str, Chain]:
        return chains(Texture.of(features.score, self.editorial_accidentals))


def _occurrences(family: str, events: Mapping[str, Chain]) -> Occurrences:
    found = []
    for place, shape in enumerate(FAMILIES[family]):
        chain = events[shape.chain]
        keys, first, last = shape.occurrences(chain)
        found.append((keys | place << SHAPE_BITS, chain.onset[first], chain.onset[last]))
    keys, starts, ends = map(np.concatenate, zip(*found, strict=True))
    return Occurrences(keys, starts / TICKS, ends / TICKS)
