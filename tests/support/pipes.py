"""Plays a few matches with one real process of a bot, against random play."""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path

from arena.config.hosting import HostingSettings
from arena.config.settings import WorkerSettings
from arena.packages.archive import ArchiveStore
from arena.packages.resolve import BotResolver, set_params
from arena.worker.match_runner import open_runner
from engine.catalog import parse_board
from engine.referee.clock import TimeControl
from engine.referee.match_loop import MatchLoop, MatchSpec


def play_seats(bot, board, seats, params=None, *, limits=None, variables=None, **hosting):
    """Returns a match for each of the seats, and the end of the log of the bot's last process."""
    board = parse_board(board)
    settings = WorkerSettings(b"", limits or TimeControl(), HostingSettings(**hosting), notes=True)

    async def play(archives):
        version = set_params(BotResolver(archives, None).pack(str(bot)), params or {})
        version = replace(version, variables=variables or {})
        async with open_runner(settings, archives.path) as runner:
            session, matches = runner.session(version, await runner.launcher(version)), {}
            specs = [
                MatchSpec(n, b"deal %d" % n, [session if s == seat else None for s in all_seats])
                for n, seat in enumerate(seats)
            ]
            await MatchLoop(board, specs, matches.__setitem__).play()
            await session.close()
        return [matches[n] for n in range(len(seats))], session.connection.log_tail()

    all_seats = range(board.seats)
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(play(ArchiveStore(Path(folder))))
