import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboards.rating.rate import rate
from leaderboards.site.figures import Axis, chance, percent, shade, tiers


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=4))
def test_an_axis_holds_its_values_and_a_few_ticks(values):
    axis = Axis.around(values)
    assert 1 <= len(axis.ticks) <= 8
    assert all(0 < float(axis.at(value).rstrip("%")) < 100 for value in [*values, *axis.ticks])


def test_an_axis_leaves_out_the_ends_that_only_the_prior_sets(results):
    rows = rate(results(*["a > b", "b > c", "c > b"] * 10)).rows
    assert rows[0].bound
    assert Axis.of(rows).low < rows[0].elo - rows[0].margin < Axis.of(rows).high < rows[0].elo


def test_bots_that_cant_be_told_apart_share_a_tier(results):
    matches = ["a > b", "a > c"] * 40 + ["b > a", "c > a"] * 4 + ["b > c", "c > b"] * 20
    found = tiers(rate(results(*matches)).rows)
    assert [[row.bot for row in tier] for tier in found] == [["a"], ["b", "c"]]


def test_unrated_bots_share_no_tier(results):
    assert list(map(len, tiers(rate(results("a > b", decisions=0)).rows))) == [1, 1]


@pytest.mark.parametrize(
    ("share", "words"), [(0, "0%"), (0.001, "<1%"), (0.5, "50%"), (0.999, ">99%"), (1, "100%")]
)
def test_a_share_never_rounds_to_all_or_nothing(share, words):
    assert percent(share) == words


def test_a_chance_is_never_certain():
    assert chance(1.0) == ">99%"


def test_shades_deepen_away_from_an_even_score():
    assert list(map(shade, [0, 0.45, 0.5, 0.65, 1])) == ["down4", "down1", "even", "up2", "up4"]
