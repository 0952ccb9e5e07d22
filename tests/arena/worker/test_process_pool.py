"""A worker's budget for its bots' processes, with real ones."""

import asyncio

from arena.lineups import Deals, Lineup
from arena.worker.match_runner import open_runner
from arena.worker.messages import Batch
from tests.support.local import entered

BOARD = "higgins:max_rounds=2"
BOTS = [f"random {number}=random" for number in range(8)]


def play_twice(folder, budget):
    """Two batches, in each of which four pairs that share no bot play a deal.

    Returns their reports, and the most memory that the bots' processes took together.
    """
    sizes = []

    async def watch(runner):
        while True:
            processes = (session.connection.process for session in runner._pool.sessions())
            sizes.append(sum(process.memory() for process in processes if process))
            await asyncio.sleep(0.01)

    async def play(store, worker_settings, packages):
        bots = list(packages)
        pairs = [Lineup.of(BOARD, pair) for pair in zip(bots[::2], bots[1::2], strict=True)]
        batches = [Batch(BOARD, [Deals(pair, [deal]) for pair in pairs]) for deal in (0, 1)]
        async with open_runner(worker_settings, store.archives.path) as runner:
            watching = asyncio.create_task(watch(runner))
            reports = [await runner.play(batch, packages, seconds=60) for batch in batches]
            assert watching.cancel()
            return reports

    with entered(folder, [BOARD], BOTS, worker_memory=budget) as arguments:
        reports = asyncio.run(play(*arguments))
    assert [(len(report.rows), report.faults) for report in reports] == [(8, [])] * 2
    return reports, max(sizes)


def test_processes_are_kept_while_they_fit_and_a_small_budget_is_kept_to(tmp_path):
    (_, roomy), roomy_memory = play_twice(tmp_path / "roomy", "1G")
    tight, tight_memory = play_twice(tmp_path / "tight", "16M")
    assert roomy.start_seconds == 0
    assert all(report.start_seconds > 0 for report in tight)
    assert tight_memory < 0.6 * roomy_memory
