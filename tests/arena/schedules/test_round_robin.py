from collections import Counter
from itertools import islice

import pytest

from arena.config.settings import RunSettings
from arena.lineups import Lineup
from arena.schedules.blocks import block_bots, incomplete_groups
from arena.schedules.round_robin import RoundRobin
from arena.store.settings import save_or_check_settings
from arena.store.writer import write
from engine.catalog import parse_board

PAIRS, FIVES = parse_board("higgins"), parse_board("departed")


@pytest.fixture
def store(tmp_path):
    with write(tmp_path) as writer:
        save_or_check_settings(writer, RunSettings(seed="schedules"), [PAIRS, FIVES])
        yield writer


def bots(count):
    return [f"bot{number}@v" for number in range(count)]


def blocks_of(store, *arguments):
    return list(RoundRobin(*arguments).next_groups(store).blocks)


def plan(store, *arguments):
    deals = (deals for block in blocks_of(store, *arguments) for deals in block.deals)
    return [(lineup, counter) for lineup, counters in deals for counter in counters]


def add(store, groups, rotations=None):
    rows = [
        (lineup.id, rotation, counter, 0, b"", b"", None)
        for lineup, counter in groups
        for rotation in rotations or range(lineup.rotations)
    ]
    store.add_matches({lineup for lineup, _ in groups}, rows, [])


def groups_by_bot(groups):
    return Counter(bot for lineup, _ in groups for bot in lineup.members)


@pytest.mark.parametrize(
    ("board", "field", "matches"),
    [
        (PAIRS, 3, 1001),
        (PAIRS, 100, 20_000),
        (PAIRS, 501, 50_000),
        (FIVES, 2, 99),
        (FIVES, 60, 50_000),
        (FIVES, 61, 777),
    ],
)
def test_a_round_robin_reaches_its_total_evenly_in_blocks_that_fit(store, board, field, matches):
    groups = plan(store, board, bots(field), matches)
    assert len(set(groups)) == len(groups)
    assert matches <= sum(lineup.rotations for lineup, _ in groups) < matches + len(board.slots)
    assert all(len(set(lineup.members)) == len(lineup.members) for lineup, _ in groups)
    shares = groups_by_bot(groups).values()
    assert len(shares) == field
    assert max(shares) - min(shares) <= max(3, 0.1 * max(shares))
    size = min(len(board.slots), field)
    widest = max(len(block.bots) for block in blocks_of(store, board, bots(field), matches))
    assert widest < block_bots(size) + size


@pytest.mark.parametrize(("board", "field"), [(PAIRS, 5), (FIVES, 60)])
def test_asking_for_more_keeps_what_was_asked_before(store, board, field):
    fewer, more = (set(plan(store, board, bots(field), matches)) for matches in (3000, 9000))
    assert fewer < more


def test_the_order_in_which_bots_are_given_does_not_matter(store):
    assert plan(store, FIVES, bots(30), 500) == plan(store, FIVES, bots(30)[::-1], 500)


@pytest.mark.parametrize("board", [PAIRS, FIVES])
@pytest.mark.parametrize("stored", [10, 1000])
def test_a_resumed_run_plans_exactly_the_rest(store, board, stored):
    groups = plan(store, board, bots(60), 6000)
    add(store, groups[:stored])
    assert plan(store, board, bots(60), 6000) == groups[stored:]


def test_a_newcomer_to_a_sampled_field_gets_its_share_without_a_new_tournament(store):
    afresh = plan(store, FIVES, bots(61), 30_000)
    add(store, plan(store, FIVES, bots(60), 30_000))
    new = plan(store, FIVES, bots(61), 30_000)
    assert groups_by_bot(new)["bot60@v"] == groups_by_bot(afresh)["bot60@v"]
    assert len(new) < 0.2 * len(afresh)
    add(store, new)
    assert plan(store, FIVES, bots(61), 30_000) == []


def test_a_sample_that_another_release_drew_is_not_played_again(store):
    field = bots(50)
    other = [Lineup.of(FIVES.name, (field * 6)[n : n + 15 : 3]) for n in range(50)]
    add(store, [(lineup, counter) for lineup in other for counter in range(8)])
    assert plan(store, FIVES, field, 2000) == []
    assert 380 <= len(plan(store, FIVES, field, 4000)) <= 440


def test_the_missing_rotations_of_partly_stored_groups_are_found(store):
    groups = plan(store, FIVES, bots(5), 15)
    add(store, groups[:1], rotations=[0, 1])
    add(store, groups[1:2])
    (batch,) = incomplete_groups(store, FIVES.name, bots(5))
    assert (batch.rotations, batch.deals) == ((2, 3, 4), [(groups[0][0], [0])])
    assert plan(store, FIVES, bots(5), 15) == groups[2:]


def test_a_billion_matches_are_planned_only_as_they_are_needed(store):
    groups = RoundRobin(FIVES, bots(500), 10**9).next_groups(store)
    assert groups.matches == 10**9
    assert len({bot for block in islice(groups.blocks, 25) for bot in block.bots}) == 500


@pytest.mark.parametrize(("board", "others"), [(PAIRS, 8), (FIVES, 8), (FIVES, 40)])
def test_each_line_up_of_a_gauntlet_has_one_challenger(store, board, others):
    groups = plan(store, board, ["x@v", "y@v", *bots(others)], 2000, ["x@v", "y@v"])
    assert {len({"x@v", "y@v"} & set(lineup.members)) for lineup, _ in groups} == {1}
    played = groups_by_bot(groups)
    assert played["x@v"] == played["y@v"] == 1000 // len(board.slots)
    assert len(played) == others + 2
