from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirplug import InputError
from mirplug_blend.pairs.context import (
    MeasureRank,
    NeighbouringMeasures,
    Transitivity,
    WholeExcerpt,
)
from tests.pairs.rows import samples_of

KINDS = [MeasureRank, Transitivity, NeighbouringMeasures, WholeExcerpt]


def context(kind, rows):
    (table,) = kind(columns=("likeness.x",)).apply({}, samples_of(rows)).values()
    return {name.removeprefix("likeness.x."): table[name] for name in table.columns}


TRIO = [(0, 0, 0, 1, 0.9), (0, 0, 2, 1, 0.7), (0, 0, 0, 2, 0.2)]


def test_rank_in_the_measure():
    found = context(MeasureRank, TRIO)
    assert found["rank"] == pytest.approx([0.75, 0.5, 0.25])
    assert found["above_mean"] == pytest.approx([0.3, 0.1, -0.4], abs=1e-6)
    assert found["least_shortfall"] == pytest.approx([0, 0, 0.5])
    assert found["most_shortfall"] == pytest.approx([0, 0.2, 0.7])


def test_rounding_errors_do_not_decide_a_rank():
    tied = [(0, 0, 0, 1, 1.0), (0, 0, 1, 2, 1 - 1e-6), (0, 0, 0, 2, 1 - 2e-6)]
    assert context(MeasureRank, tied)["rank"] == pytest.approx([0.5] * 3, abs=1e-3)


def test_a_third_voice_links_a_pair_and_a_duet_stands_for_itself():
    found = context(Transitivity, [*TRIO, (0, 1, 0, 1, 0.4)])
    assert found["link"] == pytest.approx([0.2, 0.2, 0.7, 0.4])
    assert found["disagreement"] == pytest.approx([0.5, 0.7, 0.2, 0])


def test_neighbours_skip_no_rest_and_survive_a_crossing():
    rows = [(0, 0, 0, 1, 0.1), (0, 1, 1, 0, 0.5), (0, 3, 0, 1, 0.9)]
    found = context(NeighbouringMeasures, rows)
    assert found["before"] == pytest.approx([0.1, 0.1, 0.9])
    assert found["after"] == pytest.approx([0.5, 0.5, 0.9])
    assert found["around"] == pytest.approx([0.3, 0.5, 0.7])


def test_a_measure_in_which_one_voice_plays_on_counts_against_the_pair():
    rows = [(0, 0, 0, 1, 0.8), (0, 1, 0, 2, 0.5)]
    assert context(NeighbouringMeasures, rows)["after"][0] == 0
    assert context(WholeExcerpt, rows)["throughout"] == pytest.approx([0.4, 0.25])


def test_the_whole_excerpt_and_no_other():
    found = context(WholeExcerpt, [*TRIO, (0, 5, 1, 0, 0.5), (1, 0, 0, 1, 0.0)])
    assert found["mean"] == pytest.approx([0.7, 0.7, 0.2, 0.7, 0])
    assert found["lead"] == pytest.approx([0.15, 0.1, -0.4, 0.15, 0], abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=20)
@given(seed=st.integers(0, 1000), names=st.permutations(range(5)))
def test_context_ignores_the_order_of_voices_and_rows_and_other_excerpts(kind, seed, names):
    rng = np.random.default_rng(seed)
    rows = [
        (0, measure, a, b, rng.integers(4) / 3)  # few values, for many ties
        for measure in range(4)
        for a, b in combinations(np.flatnonzero(rng.random(5) < 0.7), 2)
    ]
    order = rng.permutation(len(rows))
    renamed = [(7, m, names[b], names[a], x) for _, m, a, b, x in (rows[i] for i in order)]
    after = context(kind, [*renamed, *TRIO])
    for name, before in context(kind, rows).items():
        assert np.isfinite(before).all()
        assert after[name][: len(rows)] == pytest.approx(before[order], abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_an_excerpt_without_pairs_has_the_same_columns(kind):
    assert list(context(kind, [])) == list(context(kind, TRIO))


def test_a_misspelt_column_gets_the_nearest_name():
    with pytest.raises(InputError, match=r'"likeness\.y".*likeness\.x'):
        MeasureRank(columns=("likeness.y",)).apply({}, samples_of(TRIO))
