"""Bots with `concurrency`, as real processes."""

import asyncio
from itertools import islice
from pathlib import Path

import pytest

from arena.lineups import Deals, Lineup
from arena.report.queries.verify import verify_matches
from arena.store.reader import read
from arena.worker.match_runner import open_runner
from arena.worker.messages import Batch
from engine.catalog import parse_board
from engine.match import Match
from engine.referee.match_loop import MatchLoop, MatchSpec
from tests.support.local import bad, entered, play_locally, stored_faults, stored_matches

BOARD = "higgins:max_rounds=2"
BUSY = """\
import time
from bots import Bot, param

class Busy(Bot):
    @classmethod
    def decide_many(cls, turns):
        with open(param("record", ""), "a", buffering=1) as file:
            for _ in range(param("steps", 0)):
                until = time.process_time() + param("cpu", 0.0)
                while time.process_time() < until:
                    pass
                time.sleep(param("sleep", 0.0))
                print(param("mark", ""), file=file)
        return [turn.random_answer() for _, turn in turns]

Busy.run()
"""


def folder_bot(tmp_path, name, concurrency, code=None):
    folder = tmp_path / name
    folder.mkdir()
    (folder / "bot.py").write_text(code or Path(bad("waiter")).read_text())
    manifest = f'name = "{name}"\nrun = ["python", "bot.py"]\nconcurrency = {concurrency}\n'
    (folder / "bot.toml").write_text(manifest)
    return folder


def play(tmp_path, groups, params, concurrency=8, board=BOARD, move_time=60):
    bots = [folder_bot(tmp_path, "waiter", concurrency), "random"]
    params = [f"waiter.{param}" for param in params]
    limits = {"move_time": move_time, "time_bank": 0}
    return play_locally(tmp_path / "out", [board], bots, groups, params, **limits)


def message_sizes(record):
    return list(map(int, record.read_text().split()))


def test_a_waiting_bot_gets_all_that_it_asks_for_at_once_even_if_the_batch_has_no_time(tmp_path):
    board, record = "connect-four", tmp_path / "sizes"

    async def run(store, settings, versions):
        batch = Batch(board, [Deals(Lineup.of(board, list(versions)), range(100))], [0])
        async with open_runner(settings, store.archives.path) as runner:
            return await runner.play(batch, versions, seconds=0)

    bots = [folder_bot(tmp_path, "waiter", 20), "random"]
    params = ["waiter.seconds=0.25", f"waiter.record={record}"]
    with entered(tmp_path / "out", [board], bots, params, move_time=60) as arguments:
        result = asyncio.run(run(*arguments))
    assert (result.groups, max(message_sizes(record)), result.faults) == (20, 20, [])


def test_a_batch_is_large_enough_for_every_waiting_bot_in_it():
    pairs = [("a", "b"), ("a", "w"), ("b", "w"), ("b", "c")]
    batch = Batch(BOARD, [Deals(Lineup.of(BOARD, pair), range(10)) for pair in pairs])
    needed = [batch.groups_to_fill(lambda bot, n=n: n if bot == "w" else 1) for n in (1, 13, 64)]
    assert needed == [0, 23, 30]


@pytest.mark.parametrize(
    ("how", "kind", "board"),
    [
        ("raise", "crash", BOARD),
        ("hang", "timeout", BOARD),
        pytest.param("block", "timeout", BOARD, marks=pytest.mark.slow),
        pytest.param("illegal", "illegal", "dice:rerolls=5", marks=pytest.mark.slow),
    ],
)
def test_a_waiting_bot_loses_just_the_matches_in_which_it_fails(tmp_path, how, kind, board):
    move_time, every = 0.2 if kind == "timeout" else 60, 7
    params = [f"how={how}", f"every={every}", "seconds=0.001"]
    out = play(tmp_path, 5, params, board=board, move_time=move_time)
    assert {stored.fault.kind for stored in stored_faults(out)} == {kind}
    with read(out) as store:
        secret = store.secret()
        assert [problem for _, problem in verify_matches(store) if problem] == []
    for match in stored_matches(out):
        played = Match(parse_board(board), match.lineup.deal(secret, match.id.counter))
        for number, seat in enumerate(match.seats):
            *answered, following = islice(played.seeds(number), seat.decisions + 1)
            assert seat.bot != "waiter" or all(seed % every for seed in answered)
            assert not seat.fault or (seat.bot, following % every) == ("waiter", 0)


@pytest.mark.slow
def test_a_bot_that_fails_every_shared_message_is_soon_asked_one_decision_at_a_time(tmp_path):
    record = tmp_path / "sizes"
    out = play(tmp_path, 2, ["how=shy", f"record={record}"], board="connect-four")
    seats, sizes = len(stored_matches(out)), message_sizes(record)
    assert stored_faults(out) == []
    assert 0 < sum(size for size in sizes if size > 1) <= 3 * seats


@pytest.mark.parametrize(("work", "overlaps"), [("sleep", True), ("cpu", False)])
def test_others_play_while_a_bot_waits_but_not_while_it_thinks(tmp_path, work, overlaps):
    """Both bots write a mark for each step of their work, so the file shows who ran when."""
    record, steps = tmp_path / "marks", 40

    async def run(store, settings, versions):
        async with open_runner(settings, store.archives.path) as runner:
            sessions = [
                runner.session(bot, await runner.launcher(bot)) for bot in versions.values()
            ]
            for session in sessions:
                await session.connection.open(60)
            board = parse_board("connect-four")
            specs = [MatchSpec(0, bytes(32), [session, None]) for session in sessions]
            loop = MatchLoop(board, specs, lambda *_: None)
            while await loop.play_round():
                for state in [state for one in sessions for state in one.due if state.answered]:
                    state.live_match.play_randomly_for([state.seat])

    record.touch()
    bots = [folder_bot(tmp_path, name, n, BUSY) for name, n in (("w", 2), ("o", 1))]
    params = [f"w.{work}=0.02", f"w.steps={steps}", "o.sleep=0.02", f"o.steps={steps}"]
    params += [f"{name}.{key}" for name in "wo" for key in (f"mark={name}", f"record={record}")]
    with entered(tmp_path / "out", [BOARD], bots, params, move_time=1, time_bank=60) as arguments:
        asyncio.run(run(*arguments))
    marks = "".join(record.read_text().split())
    assert marks.count("w") == steps
    assert ("w" * (steps // 2) not in marks) == overlaps, marks
