"""The families of patterns."""

from mirplug_composer.patterns.chains import BASS, CHORD, STEP
from mirplug_composer.patterns.shapes import Shape

FAMILIES = {
    "melody": tuple(Shape("melody", "lines", ((STEP,),) * n) for n in (1, 2, 3, 4)),
    "progressions": (
        Shape("chord", "chords", ((CHORD,),)),
        Shape("chords", "chords", ((CHORD, BASS), (CHORD,))),
    ),
}
