from hypothesis import given, settings
from hypothesis import strategies as st

from arena.dispatch.queue import WorkQueue
from arena.lineups import Deals, Lineup
from arena.worker.messages import BatchResult

LINEUPS = [Lineup.of("one", "ab"), Lineup.of("one", "ac"), Lineup.of("two", "abc")]


def backlog_of(groups, may_lead=lambda lineup: True):
    backlog = WorkQueue(may_lead)
    for lineup in LINEUPS:
        backlog.add(lineup.board, [Deals(lineup, range(groups))], groups)
    return backlog


def play(backlog, job, most):
    batch = job.batch.split(most)[0]
    rows = [(lineup, each, batch.rotation) for lineup, counters in batch.deals for each in counters]
    backlog.done(job, BatchResult(rows, [], 0, seconds=len(rows), start_seconds=0, memory=0))
    return rows


def drain(backlog):
    played, rotation = [], 0
    while job := backlog.take(rotation, workers=1, head_start=10):
        played += play(backlog, job, 1000)
        rotation = job.batch.rotation
    return played


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 300), st.integers(1, 5), st.randoms(use_true_random=False))
def test_each_match_is_handed_out_once_however_workers_fare(groups, workers, random):
    backlog, running, played = backlog_of(groups), [], []
    while backlog or running:
        while len(running) < workers and (job := backlog.take(random.randrange(3), workers, 10)):
            running.append(job)
        if running:
            job = running.pop(random.randrange(len(running)))
            if not job.attempts and random.random() > 0.8:
                backlog.retry(job)
            else:
                played += play(backlog, job, random.randint(20, 200))
    wanted = {
        (each, n, r) for each in LINEUPS for n in range(groups) for r in range(each.rotations)
    }
    assert (len(played), set(played)) == (len(wanted), wanted)
    assert backlog.queued_seconds() == 0


def test_once_it_stops_leading_the_groups_that_were_begun_are_made_whole():
    backlog = backlog_of(1000)
    led = play(backlog, backlog.take(0, workers=1, head_start=10), most=7)
    backlog.stop_new_groups()
    assert drain(backlog) == [(lineup, counter, 1) for lineup, counter, _ in led]


def test_a_line_up_that_may_not_lead_begins_no_group():
    played = drain(backlog_of(10, may_lead=lambda lineup: "c" not in lineup.members))
    assert {lineup for lineup, _, _ in played} == {LINEUPS[0]}
