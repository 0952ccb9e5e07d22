from collections import Counter
from types import SimpleNamespace

import numpy as np

from arena.config.service import LadderSettings
from arena.schedules.ladder import Demand, Matchmaker
from arena.starts.pool import NO_POOL
from engine.catalog import parse_board
from leaderboards.rating.rate import rate
from leaderboards.rating.results import BoardResults, RatedBot


def board_after(wins, field, **rules):
    """A board where `wins` counts the matches of each (winner, loser)."""
    names = sorted({name for pair in wins for name in pair})
    player = np.array([names.index(n) for pair in Counter(wins).elements() for n in pair])
    match, rank = np.arange(len(player)) // 2, np.arange(len(player)) % 2
    results = BoardResults(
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
    matchmaker = Matchmaker(parse_board("higgins"), LadderSettings(**rules), range)
    matchmaker.field = [f"{name}@v" for name in field]
    matchmaker.played.update(f"{names[number]}@v" for number in player)
    matchmaker.update_ratings(rate(results, anchor=(names[0], 1000)))
    return matchmaker


def even(pairs, each):
    return {order: each for a, b in pairs.split() for order in ((a, b), (b, a))}


def block(matchmaker, **demand):
    results = SimpleNamespace(excluded=lambda board: set(), pool=lambda board: NO_POOL)
    (batch,) = matchmaker.next_groups(results, Demand(**demand)).blocks
    return batch


def choices(matchmaker):
    chosen = Counter()
    for _ in range(100):
        deals = block(matchmaker).deals
        matchmaker.take_back(deals)
        chosen.update("".join(bot[0] for bot in lineup.members) for lineup, _ in deals)
    return chosen


def test_a_new_version_goes_first():
    assert all("n" in pair for pair in choices(board_after(even("ab bc ac", 50), "abcn")))


def test_then_matches_go_where_the_order_is_least_sure():
    wins = even("ab", 40) | {(x, "c"): 450 for x in "ab"} | {("c", x): 50 for x in "ab"}
    assert choices(board_after(wins, "abc")).most_common(1)[0][0] == "ab"


def test_a_board_rests_when_its_margins_are_narrow_enough():
    wins = even("ab bc ac", 300)
    assert not board_after(wins, "abc", precision=20).needing_matches()
    assert len(board_after(wins, "abc", precision=5).needing_matches()) == 3
    assert "n@v" in board_after(wins, "abcn", precision=20).needing_matches()


def test_a_remote_bot_with_a_wide_margin_does_not_keep_it_from_resting():
    assert not board_after(
        even("ab bc ac", 300) | even("ar", 20), "abc", precision=35
    ).needing_matches()


def test_a_version_under_its_cap_meets_those_that_have_had_theirs():
    matchmaker = board_after(even("ab", 100) | even("ac", 48), "abc", cap=100, precision=1)
    assert matchmaker.needing_matches() == ["c@v"]
    ((lineup, counters),) = block(matchmaker).deals
    assert ("c@v" in lineup.members, len(lineup.members), len(counters)) == (True, 2, 2)
    assert matchmaker.needing_matches() == []


def test_a_block_of_a_large_field_keeps_to_the_bots_that_run_until_they_are_well_ahead():
    names = [f"bot{number}" for number in range(120)]
    wins = dict.fromkeys(zip(names, [*names[1:], names[0]], strict=True), 20)
    matchmaker = board_after(wins | {(b, a): 20 for a, b in wins}, names, precision=1)
    first = block(matchmaker, groups=800)
    assert (first.groups, len(first.bots) <= 50) == (800, True)
    assert len(block(matchmaker, groups=800, running=first.bots).bots - first.bots) <= 10
    matchmaker.played.update(dict.fromkeys(first.bots, 400))
    assert first.bots.isdisjoint(block(matchmaker, groups=800, running=first.bots).bots)
