import time
from collections import Counter
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from arena.dispatch.queue import WorkQueue
from arena.lineups import Deals, Lineup
from arena.worker.messages import Batch, BatchResult

LINEUPS = [Lineup.of("one", "ab"), Lineup.of("one", "ac"), Lineup.of("two", "abc")]


def queue_of(groups, suspended=(), lineups=LINEUPS, **options):
    queue = WorkQueue(suspended, **options)
    for lineup in lineups:
        block = Batch(lineup.board, [Deals(lineup, range(groups))])
        queue.add(lineup.board, [block], groups * lineup.rotations)
    return queue


def play(queue, assignment, most=10_000, seconds_per_match=0.01, start_seconds=0):
    batch = assignment.batch.split(most)[0]
    groups = [(lineup, counter) for lineup, counters in batch.deals for counter in counters]
    rows = groups * len(batch.rotations)
    seconds = seconds_per_match * len(rows) + start_seconds
    queue.done(assignment, BatchResult(len(groups), rows, [], 0, seconds, start_seconds))
    return groups


def drain(queue):
    played = []
    while assignment := queue.assign(0, workers=1):
        played += play(queue, assignment)
    return played


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 600), st.integers(1, 5), st.randoms(use_true_random=False))
def test_each_group_is_handed_out_once_however_much_the_workers_finish(groups, workers, random):
    queue, running, played = queue_of(groups), {}, []
    while running or not queue.is_empty:
        for worker in set(range(workers)) - running.keys():
            if assignment := queue.assign(worker, workers):
                running[worker] = assignment
        assignment = running.pop(random.choice(sorted(running)))
        played += play(queue, assignment, random.randint(20, 200))
    wanted = {(lineup, counter) for lineup in LINEUPS for counter in range(groups)}
    assert (len(played), set(played)) == (len(wanted), wanted)


def test_a_suspended_bot_begins_no_group_on_its_board():
    played = drain(queue_of(10, suspended={("one", "c")}))
    assert {lineup for lineup, _ in played} == {LINEUPS[0], LINEUPS[2]}


def test_a_partly_stored_group_of_a_suspended_bot_is_still_completed():
    queue = WorkQueue({("one", "a")})
    queue.add("one", [Batch("one", [Deals(LINEUPS[0], [3])], only_rotations=(1,))], 1)
    assert drain(queue) == [(LINEUPS[0], 3)]


def test_boards_get_equal_time_whatever_their_matches_cost():
    queue, seconds, cost = queue_of(10**6), Counter(), {"one": 0.002, "two": 0.02}
    for _ in range(60):
        assignment = queue.assign(0, workers=1)
        board = assignment.batch.board
        groups = play(queue, assignment, seconds_per_match=cost[board])
        seconds[board] += len(groups) * len(assignment.batch.rotations) * cost[board]
    assert 0.9 < seconds["one"] / seconds["two"] < 1.1


def test_each_worker_stays_with_its_own_block():
    queue, lineups = queue_of(10**6, lineups=LINEUPS[:2]), {0: set(), 1: set()}
    for worker in [0, 1, 1, 0] * 5:
        lineups[worker] |= {lineup for lineup, _ in play(queue, queue.assign(worker, workers=2))}
    assert lineups == {0: {LINEUPS[0]}, 1: {LINEUPS[1]}}


def test_batches_fit_in_the_time_that_is_left_and_none_begins_at_the_end():
    queue = queue_of(10**6, deadline=time.monotonic() + 1000)
    queue.deadline = time.monotonic() + 9
    assert queue.assign(0, workers=1).seconds <= 3
    queue.deadline = time.monotonic() + 0.5
    assert (queue.assign(1, workers=2), queue.is_out_of_time) == (None, True)


def round_robin(bots, groups=1, **options):
    pairs = [Lineup.of("one", pair) for pair in combinations(map(str, range(bots)), 2)]
    queue = WorkQueue((), **options)
    block = Batch("one", [Deals(pair, range(groups)) for pair in pairs])
    queue.add("one", [block], block.matches)
    return queue


def test_a_large_block_is_played_as_one_quick_batch_among_few_bots_and_then_all_the_rest():
    queue = round_robin(50)
    first = queue.assign(0, workers=1)
    assert (len(first.batch.bots), first.batch.groups) == (6, 15)
    play(queue, first, seconds_per_match=0.04)
    assert queue.assign(0, workers=1).batch.groups == 1225 - 15


def test_a_batch_near_the_deadline_has_fewer_bots_as_well_as_fewer_matches():
    queue = round_robin(50, groups=10)
    play(queue, queue.assign(0, workers=1), seconds_per_match=0.01)  # 6 bots take 3 s.
    queue.deadline = time.monotonic() + 25
    batch = queue.assign(0, workers=1).batch
    assert len(batch.bots) <= 25
    assert 1200 <= batch.matches <= 1250


def test_a_batch_of_slow_bots_gives_each_many_matches_and_the_next_has_other_bots():
    queue, seen = round_robin(40, groups=4), set()
    for _ in range(9):
        assignment = queue.assign(0, workers=1)
        assert assignment.batch.matches / len(assignment.batch.bots) >= 9
        play(queue, assignment, seconds_per_match=0.9)
        seen |= assignment.batch.bots
    assert len(seen) == 40


def test_two_workers_share_the_last_groups_in_one_batch_each():
    queue = round_robin(2, groups=2300)
    play(queue, queue.assign(0, workers=1), seconds_per_match=0.001)
    assert [queue.assign(worker, workers=2).batch.groups for worker in (0, 1)] == [1000, 1000]
