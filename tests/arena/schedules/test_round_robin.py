from collections import Counter

import pytest

from arena.schedules.round_robin import gauntlet, round_robin
from engine.catalog import parse_board

SECRET = bytes(16)
PAIRS, FIVES = parse_board("higgins"), parse_board("departed")


def bots(count):
    return [f"bot{number}@v" for number in range(count)]


def groups_by_bot(quota):
    played = Counter()
    for lineup, groups in quota.items():
        played.update(dict.fromkeys(lineup.members, groups))
    return played


@pytest.mark.parametrize(
    ("board", "field", "matches"),
    [(PAIRS, 3, 1001), (PAIRS, 40, 78_000), (FIVES, 2, 99), (FIVES, 60, 50_000), (FIVES, 61, 777)],
)
def test_a_round_robin_reaches_its_total_in_whole_groups_shared_evenly(board, field, matches):
    quota = round_robin(board, bots(field), matches, SECRET)
    total = sum(groups * lineup.rotations for lineup, groups in quota.items())
    assert matches <= total < matches + len(board.slots)
    assert all(len(set(lineup.members)) == len(lineup.members) for lineup in quota)
    shares = groups_by_bot(quota).values()
    assert len(shares) == field
    assert max(shares) - min(shares) <= max(2, 0.05 * max(shares))


@pytest.mark.parametrize(("board", "field"), [(PAIRS, 5), (FIVES, 60)])
def test_asking_for_more_keeps_what_was_asked_before(board, field):
    fewer, more = (round_robin(board, bots(field), matches, SECRET) for matches in (3000, 9000))
    assert all(more[lineup] >= groups for lineup, groups in fewer.items())


def test_the_order_in_which_bots_are_given_does_not_matter():
    field = bots(30)
    assert round_robin(FIVES, field, 500, SECRET) == round_robin(FIVES, field[::-1], 500, SECRET)


def test_a_newcomer_to_a_sampled_field_gets_its_share_without_a_whole_new_tournament():
    old = round_robin(FIVES, bots(60), 30_000, SECRET)
    new = round_robin(FIVES, bots(61), 30_000, SECRET, lambda: old)
    afresh = round_robin(FIVES, bots(61), 30_000, SECRET)
    assert groups_by_bot(new)["bot60@v"] == groups_by_bot(afresh)["bot60@v"]
    assert sum(new.values()) < 0.15 * sum(afresh.values())
    assert round_robin(FIVES, bots(61), 30_000, SECRET, lambda: old | new) == new


@pytest.mark.parametrize("board", [PAIRS, FIVES])
def test_each_line_up_of_a_gauntlet_has_one_challenger(board):
    quota = gauntlet(board, ["x@v", "y@v"], bots(8), 2000, SECRET)
    assert {len({"x@v", "y@v"} & set(lineup.members)) for lineup in quota} == {1}
    played = groups_by_bot(quota)
    assert played["x@v"] == played["y@v"] == 1000 // len(board.slots)
    assert len(played) == 10
