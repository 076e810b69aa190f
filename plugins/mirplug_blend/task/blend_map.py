"""The blend map: voices down, measures across, groups in colour."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mirplug import PALETTE, Chart, chart
from mirplug_blend.task.groups import Voices, cliques
from mirplug_blend.task.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = PALETTE[:7]
ALONE = "#dde1e4"
MEASURES_A_MAP = 48

_ROW, _TOP, _BOTTOM, _LETTER = 0.19, 0.45, 0.05, 0.075  # inches
_GAP = 0.06  # of a row
_LONGEST_NAME = 18

Painting = list[dict[Voices, int]]
"""For each measure, the colour of each of its groups."""


def blend_maps(result: Result, measures: range) -> list[Chart]:
    """Draw some measures of an excerpt: the annotation if there is one, then the prediction."""
    paintings: dict[str, Painting] = {}
    if result.annotated is not None:
        paintings["Annotated"] = paint(_groups(result, result.annotated, measures))
    predicted = _groups(result, result.grouped, measures)
    paintings["Predicted"] = paint(predicted, like=paintings.get("Annotated"))
    names = [n if len(n) <= _LONGEST_NAME else f"…{n[1 - _LONGEST_NAME :]}" for n in result.names]
    playing = np.asarray(result.sampled[..., measures].any(axis=1))
    return [
        _chart(title, names, result.numbers[measures], playing, painting, result.name)
        for title, painting in paintings.items()
    ]


def _groups(result: Result, strengths: NDArray[np.int8], measures: range) -> list[list[Voices]]:
    return [cliques(strengths[..., at] > 0, result.scores[..., at]) for at in measures]


def paint(groups: list[list[Voices]], like: Painting | None = None) -> Painting:
    """Give each group the colour of the group most like it in `like`, or in the measure before."""
    painting: Painting = []
    for at, present in enumerate(groups):
        guide = like[at] if like else painting[-1] if painting else {}
        likeness = [
            (len({*voices} & {*other}) / len({*voices, *other}), voices, colour)
            for voices in present
            for other, colour in guide.items()
        ]
        colours: dict[Voices, int] = {}
        for share, voices, colour in sorted(likeness, reverse=True):
            if share and voices not in colours and colour not in colours.values():
                colours[voices] = colour
        # A colour that the guide uses for other voices is the last resort.
        free = sorted({*range(len(COLOURS))} - {*colours.values()}, key=[*guide.values()].count)
        painting.append(
            colours | dict(zip((v for v in present if v not in colours), free, strict=False))
        )
    return painting


def _chart(
    title: str,
    names: list[str],
    numbers: NDArray[np.int64],
    playing: NDArray[np.bool_],
    painting: Painting,
    excerpt: str,
) -> Chart:
    left = 0.2 + _LETTER * max(map(len, names))
    column = float(np.clip(3.6 / len(numbers), 0.17, 0.4))
    size = (left + column * len(numbers) + 0.1, _TOP + _ROW * len(names) + _BOTTOM)
    step = 2 if numbers[-1] < 100 else 4

    def draw(figure: Figure) -> None:
        # Straight onto the figure, since axes and their ticks would take ten times as long.
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path
        from matplotlib.transforms import Affine2D

        figure.set_layout_engine("none")
        cells = Affine2D().scale(column, -_ROW).translate(left, size[1] - _TOP)
        grid = cells + figure.dpi_scale_trans
        for colour, boxes in _boxes(playing, painting).items():
            corners = np.array(boxes)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
            outline = Path.make_compound_path_from_polys(corners)
            figure.add_artist(PathPatch(outline, facecolor=colour, linewidth=0, transform=grid))
        figure.text(0, -1.4, title, transform=grid, weight="bold")
        for row, name in enumerate(names):
            figure.text(-0.08 / column, row + 0.75, name, transform=grid, ha="right", size=9)
        for at in range(0, len(numbers), step):
            figure.text(at + 0.05, -0.3, str(numbers[at]), transform=grid, size=8, color="#555555")

    return chart(draw, f"{title} groups of {excerpt}.", size=size)


def _boxes(playing: NDArray[np.bool_], painting: Painting) -> Mapping[str, list[list[float]]]:
    """Return left, top, right and bottom by colour. A voice in several groups gets stripes."""
    boxes = defaultdict(list)
    for voice, at in np.argwhere(playing).tolist():
        own = sorted(colour for voices, colour in painting[at].items() if voice in voices)
        colours = [COLOURS[colour] for colour in own] or [ALONE]
        height = (1 - 2 * _GAP) / len(colours)
        for stripe, colour in enumerate(colours):
            top = voice + _GAP + stripe * height
            boxes[colour].append([at + 0.025, top, at + 0.975, top + height])
    return boxes
