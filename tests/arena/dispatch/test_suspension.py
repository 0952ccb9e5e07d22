from arena.dispatch.suspension import MAX_CONSECUTIVE_FAULTS, ConsecutiveFaults
from arena.lineups import Deals, Lineup, MatchId
from arena.store.records import StoredFault
from arena.worker.messages import Batch
from engine.faults import Fault, FaultKind

LINEUP = Lineup.of("abcs", ["bad@v", "good@v"])


def suspended(streaks, counters, faulted):
    fault = Fault(0, FaultKind.CRASH, "exited", 0, None, "")
    faults = [StoredFault(MatchId(LINEUP.id, counter, 0), "bad@v", fault) for counter in faulted]
    return [
        each.bot for each in streaks.record(Batch("abcs", [Deals(LINEUP, counters)], (0,)), faults)
    ]


def test_a_run_of_faults_is_counted_across_batches():
    streaks, most = ConsecutiveFaults(), range(MAX_CONSECUTIVE_FAULTS - 1)
    assert suspended(streaks, most, most) == []
    assert suspended(streaks, [99], [99]) == ["bad@v"]


def test_a_match_without_a_fault_breaks_the_run():
    assert (
        suspended(
            ConsecutiveFaults(), range(1000), [n for n in range(1000) if n % MAX_CONSECUTIVE_FAULTS]
        )
        == []
    )
