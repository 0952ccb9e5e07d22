"""Bots on pipes: Stockfish beside a plain python-chess loop, and a C bot beside a Python bot."""

import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import chess
import chess.engine

from arena.api import run_tournament
from arena.store.reader import read
from benchmarks.stack import Leg, pinned, tournament
from engine.faults import FaultKind

STOCKFISH = "/usr/games/stockfish"
NODES = 1000
_FIFTY_MOVES = 100
_C_BOT = """\
#include <stdio.h>

int main(void) {
    static char line[1 << 20];
    int count, picks, milliseconds, seed;
    while (fgets(line, sizeof line, stdin))
        if (sscanf(line, "choose %d %d %d %d", &count, &picks, &milliseconds, &seed) == 4) {
            printf("%d\\n", seed % count);
            fflush(stdout);
        }
}
"""
_MANIFEST = """\
name = "tiny"
protocol = "lines"
build = ["cc", "-O2", "-o", "bot", "bot.c"]
run = ["./bot"]
"""


def stockfish_rate(games: int) -> float:
    """Searches a second in a tournament on one core. The engines' starts are counted."""
    legs = [Leg("openspiel.chess", games)]
    return tournament(legs, cores=1, bot=f"uci:{STOCKFISH}", params={"nodes": str(NODES)})[0].rate


def python_chess_rate(games: int) -> float:
    """The same, in the loop that an author would write. It keeps nothing and checks no clock."""
    searches, limit, start = 0, chess.engine.Limit(nodes=NODES), chess.engine.SimpleEngine.popen_uci
    began = time.perf_counter()
    with pinned(1), start(STOCKFISH) as black, start(STOCKFISH) as white:
        for game in range(games):
            board = chess.Board()
            while not _is_over(board):
                move = (white if board.turn else black).play(board, limit, game=game).move
                assert move is not None
                board.push(move)
                searches += 1
    return searches / (time.perf_counter() - began)


def _is_over(board: chess.Board) -> bool:
    """The arena's endings, without the cost of looking ahead for a draw that could be claimed."""
    return board.is_game_over() or board.halfmove_clock >= _FIFTY_MOVES or board.is_repetition()


def c_rate(matches: int) -> float:
    """Decisions a second of a random C bot that is sent everything, in higgins on one core."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bot.c").write_text(_C_BOT)
        Path(folder, "bot.toml").write_text(_MANIFEST)
        return tournament([Leg("higgins", matches)], cores=1, bot=folder)[0].rate


def losses_on_time(games: int, workers: int) -> int:
    """Stockfish plays itself at 0.2+0.002, while one more process spins for each worker."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for _ in range(workers):
            spinner = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(spinner.kill)
        run_tournament(
            games=["openspiel.chess"],
            bots=[f"{name}=uci:{STOCKFISH}" for name in "ab"],
            matches=games,
            openings="random:4",
            clock="0.2+0.002",
            workers=workers,
            out=folder,
        )
        with read(Path(folder)) as store:
            kinds = [stored.fault.kind for stored in store.faults()]
    assert set(kinds) <= {FaultKind.TIMEOUT}, kinds
    return len(kinds)
