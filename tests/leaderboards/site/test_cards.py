from itertools import permutations

import pytest

from leaderboards.rating.rate import rate
from leaderboards.site.cards import cards
from leaderboards.site.content import BoardReport, GameFacts


def board(table):
    return BoardReport(GameFacts("Game", "", 2, 1), rate(table), [], {}, {}, None)


def test_a_card_says_how_far_a_tie_goes_on(results):
    even = [f"{a} > {b}" for a, b in permutations("abcdefgh", 2)]
    long, short = cards([board(results(*even)), board(results("a > b", "b > a"))])
    assert (len(long.rows), long.tied_until, short.tied_until) == (5, 8, None)


def test_one_elo_is_equally_wide_on_every_card(results):
    close, apart = ["a > b", "b > a"] * 200, ["a > b"] * 190 + ["b > a"] * 10
    first, second = cards([board(results(*close)), board(results(*apart))])
    assert first.axis.span == pytest.approx(second.axis.span)
    assert first.axis.span > 500


def test_a_provisional_bot_is_not_among_the_leaders(results):
    (card,) = cards([board(results(*["a > b", "b > a"] * 5, "visitor > a"))])
    assert sorted(row.bot for row in card.rows) == ["a", "b"]
