import re

import pytest

from leaderboards.site.content import (
    GameFacts,
    MatchSummary,
    Navigation,
    ReplayPage,
    SeatResult,
    SeatSummary,
)
from leaderboards.site.pages import replay
from tests.support.reports import Parsed


def seat(name, side, rank, fault=None):
    return SeatSummary(name, name, "player", side, rank, SeatResult.WIN, fault, None)


@pytest.mark.parametrize(
    ("seats", "headline"),
    [
        ([("a", "cops", 1), ("b", "gang", 2)], "a beat b"),
        ([("a", "cops", 1), ("b", "gang", 1)], "a and b drew"),
        ([("a", "cops", 1), ("b", "cops", 1), ("a", "gang", 2)], "a and b won in seats 0 and 1"),
        ([("a", "x", 1), ("b", "y", 1), ("c", "z", 3)], "a and b drew, ahead of c"),
        ([("a", "x", 1), ("b", "y", 1), ("a", "z", 3)], "a and b drew in seats 0 and 1"),
        ([("a", "solo", 1), ("b", "cops", 2), ("a", "gang", 2)], "a won in seat 0"),
        ([("a", "cops", 1), ("b", "gang", 2, "crash"), ("b", "gang", 2)], "a beat b by forfeit"),
        ([("a", "x", 1), ("b", "y", 2), ("c", "z", 3, "crash")], "a beat b and c; c forfeited"),
        ([("a", "cops", 1, "crash"), ("b", "gang", 1, "crash")], "a and b forfeited"),
    ],
)
def test_a_headline_tells_the_winners_from_the_losers_and_names_a_forfeit(seats, headline):
    match = MatchSummary("1-0-0", 9, [seat(*fields) for fields in seats], None)
    page = replay(
        ReplayPage("game", GameFacts("Game", "", len(seats), 1), match, None, None),
        "Cup",
        Navigation(),
    )
    (shown,) = re.findall(r"<h1[^>]*><span data-reveals>(.*?)</span>", page.decode(), re.DOTALL)
    assert Parsed(shown).text == headline
