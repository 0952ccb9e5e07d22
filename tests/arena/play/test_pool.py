"""A worker's budget for its bots' processes, with real ones."""

import asyncio

from arena.lineups import Deals
from arena.play.orders import Batch
from arena.play.stage import open_stage
from arena.tournament.schedules import round_robin
from engine.catalog import parse_board
from tests.support.local import entered

BOARD = parse_board("higgins:max_rounds=2")
BOTS = [f"random {number}=random" for number in range(4)]


def play_twice(folder, budget):
    """Each pair's first deal, in a batch of its own, and then each pair's second."""

    async def play(store, conditions, packages):
        lineups = round_robin(BOARD, list(packages), 12, conditions.secret)
        batches = [Batch(BOARD.name, 0, [Deals(each, [n])]) for n in (0, 1) for each in lineups]
        async with open_stage(conditions, store.shelf.path) as stage:
            return [await stage.play(batch, packages, seconds=60) for batch in batches]

    with entered(folder, [BOARD.name], BOTS, (), worker_memory=budget) as arguments:
        reports = asyncio.run(play(*arguments))
    assert [len(report.rows) for report in reports] == [1] * 12
    assert not any(report.faults for report in reports)
    return reports[6:]


def test_processes_are_kept_between_batches_while_they_fit_the_budget(tmp_path):
    assert not any(report.start_seconds for report in play_twice(tmp_path, "1G"))


def test_idle_processes_are_ended_when_they_do_not_fit(tmp_path):
    assert any(report.start_seconds for report in play_twice(tmp_path, "16M"))
