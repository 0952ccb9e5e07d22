"""A worker's boards. It has its own processes for each game that is a program."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from arena.config.settings import WorkerSettings
from arena.packages.version import Packed
from arena.programs.games import pool_of, prepare, worker_game
from engine.catalog import game_id_of, parse_board
from engine.game import Board
from engine.program.game import ProgramGame

Archives = Callable[[Packed], Path]
"""Gives the path of an archive. It is asked only for one that this worker needs."""

_SHARE_FOR_GAMES = 0.5
"""Of the worker's memory. The bots may have all that the games don't use."""


class WorkerBoards:
    def __init__(
        self, settings: WorkerSettings, archives: Archives, environment: Mapping[str, str] | None
    ) -> None:
        self._settings, self._archives, self._environment = settings, archives, environment
        self._stored = {stored.name: stored for stored in settings.programs}
        self._games: dict[str, ProgramGame] = {}

    async def open(self, name: str) -> Board:
        settings, game_id = self._settings, game_id_of(name)
        if stored := self._stored.get(game_id):
            if game_id not in self._games:
                budget = int(settings.memory * _SHARE_FOR_GAMES / len(self._stored))
                self._games[game_id] = worker_game(
                    partial(self._archives, stored),
                    stored,
                    settings.hosting,
                    budget,
                    self._environment,
                )
            await asyncio.to_thread(prepare, self._games[game_id])
        return parse_board(name, settings.defaults, self._games.get(game_id))

    def memory(self) -> int:
        return sum(pool_of(game).memory() for game in self._games.values())

    def close(self) -> None:
        for game in self._games.values():
            pool_of(game).close()
