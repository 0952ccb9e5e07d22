from collections import Counter

import numpy as np

from arena.config.competition import LadderSettings
from arena.schedules.ladder import Matchmaker
from engine.catalog import parse_board
from leaderboards.rate import rate
from leaderboards.results import RatedBot, Results


def rungs_after(wins, field, **rules):
    """A board where `wins` counts the matches of each (winner, loser)."""
    names = sorted({name for pair in wins for name in pair})
    player = np.array([names.index(n) for pair in Counter(wins).elements() for n in pair])
    match, rank = np.arange(len(player)) // 2, np.arange(len(player)) % 2
    results = Results(
        board="higgins",
        players=[RatedBot(name, "v") for name in names],
        roles=[""],
        match=match,
        group=match,
        player=player,
        role=0 * rank,
        side=rank,
        rank=rank + 1,
        fault=rank < 0,
    )
    rungs = Matchmaker(parse_board("higgins"), LadderSettings(**rules))
    rungs.field = [f"{name}@v" for name in field]
    rungs.played.update(f"{names[number]}@v" for number in player)
    rungs.note(rate(results, anchor=(names[0], 1000)))
    return rungs


def even(pairs, each):
    return {order: each for a, b in pairs.split() for order in ((a, b), (b, a))}


def choices(rungs):
    chosen = (rungs.choose(rungs.needing_matches(), rungs.field)[0] for _ in range(100))
    return Counter("".join(member[0] for member in lineup.members) for lineup in chosen)


def test_a_new_version_goes_first():
    assert all("n" in pair for pair in choices(rungs_after(even("ab bc ac", 50), "abcn")))


def test_then_matches_go_where_the_order_is_least_sure():
    wins = even("ab", 40) | {(x, "c"): 450 for x in "ab"} | {("c", x): 50 for x in "ab"}
    assert choices(rungs_after(wins, "abc")).most_common(1)[0][0] == "ab"


def test_a_board_rests_when_its_margins_are_narrow_enough():
    wins = even("ab bc ac", 300)
    assert not rungs_after(wins, "abc", precision=20).needing_matches()
    assert len(rungs_after(wins, "abc", precision=5).needing_matches()) == 3
    assert "n@v" in rungs_after(wins, "abcn", precision=20).needing_matches()


def test_a_remote_bot_with_a_wide_margin_does_not_keep_it_from_resting():
    assert not rungs_after(
        even("ab bc ac", 300) | even("ar", 20), "abc", precision=35
    ).needing_matches()


def test_a_version_under_its_cap_meets_those_that_have_had_theirs():
    rungs = rungs_after(even("ab", 100) | even("ac", 48), "abc", cap=100, precision=1)
    assert rungs.needing_matches() == ["c@v"]
    lineup, groups = rungs.choose(rungs.needing_matches(), rungs.field)
    assert ("c@v" in lineup.members, len(lineup.members), groups) == (True, 2, 2)
