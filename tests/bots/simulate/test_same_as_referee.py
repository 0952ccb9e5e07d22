"""A bot can't tell a simulated match from one that the referee plays over gRPC."""

import runpy

import pytest

from bots.simulate import play
from engine.catalog import parse_board
from tests.support.command import arena

DIARIST = """
from pathlib import Path
from bots import Bot, param

class Diarist(Bot):
    def start(self):
        self.notes = [self.seat.board, self.seat.role, self.seat.setup]

    def decide(self, turn):
        self.notes += [turn.view, turn.events, turn.options, turn.picks, turn.limits, turn.seed]
        return turn.random_answer()

    def end(self, result):
        self.notes += [result.events, result.ranks, result.side]
        Path(param("diaries", ""), str(self.seat.number)).write_text(repr(self.notes))

if __name__ == "__main__":
    Diarist.run()
"""


@pytest.mark.parametrize("board", ["abcs:seats=3", "departed:seats=4"])
def test_each_seat_is_given_what_the_referee_sends_it(board, tmp_path, monkeypatch):
    bot, refereed, simulated = tmp_path / "diarist.py", tmp_path / "real", tmp_path / "simulated"
    bot.write_text(DIARIST)
    refereed.mkdir()
    simulated.mkdir()
    seats = parse_board(board).seats

    arena("match", board, bot, "--seed", 5, "--param", f"diarist.diaries={refereed}", cwd=tmp_path)
    monkeypatch.setenv("ARENA_PARAM_DIARIES", str(simulated))
    play(board, [runpy.run_path(str(bot))["Diarist"]] * seats, seed=5)

    for seat in map(str, range(seats)):
        assert (simulated / seat).read_text() == (refereed / seat).read_text()
