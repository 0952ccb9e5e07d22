"""A slow bot's check is cut short, but never so far that a role has no whole match."""

import asyncio

import pytest

from arena.devtools import check
from arena.devtools.check_report import format_check
from arena.packages.archive import ArchiveStore
from arena.worker.match_runner import open_runner
from engine.catalog import parse_board
from tests.support.local import entered

BOT = """\
from bots import Bot

class Mine(Bot):
    moves = 0

    def decide(self, turn):
        self.moves += 1
        assert self.moves != {fatal}
        return turn.random_answer()

Mine.run()
"""


@pytest.fixture
def checked(tmp_path, monkeypatch):
    """Checks a bot as if it had used up its time at once. One match at a time, as a slow bot."""
    monkeypatch.setattr(check, "_SECONDS_FOR_A_BOARD", 0)

    async def examine(settings, package):
        async with open_runner(settings, ArchiveStore(tmp_path / "out/bots").path) as runner:
            return await check.check_bot(runner, package, [parse_board("higgins")], print)

    def checked(fatal):
        (tmp_path / "bot").mkdir()
        (tmp_path / "bot/bot.py").write_text(BOT.format(fatal=fatal))
        manifest = 'name = "mine"\nrun = ["python", "bot.py"]\nmax_matches = 1'
        (tmp_path / "bot/bot.toml").write_text(manifest)
        with entered(tmp_path / "out", ["higgins"], [tmp_path / "bot"]) as (_, settings, bots):
            (package,) = bots.values()
            result = asyncio.run(examine(settings, package))
        return result, list(format_check(result, package, settings))[-1]

    return checked


def test_a_slow_bot_that_crashes_late_in_a_match_fails(checked):
    result, verdict = checked(fatal=15)
    assert (result.passed, verdict.startswith("Failed")) == (False, True)


def test_a_slow_bot_plays_a_whole_match_in_each_role_and_the_verdict_says_so(checked):
    result, verdict = checked(fatal=0)
    (board,) = result.boards
    assert board.whole_roles == set(board.board.game.roles)
    assert "played 8 matches with no fault. It played 2 of them to the end" in verdict
