"""Turns stored matches into replays, with the rules that they were played under."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from arena.programs.games import prepare
from arena.store.records import StoredMatch, outcome_facts
from engine.catalog import game_id_of, is_installed
from engine.errors import ArenaError
from engine.faults import final_outcome
from engine.match import Match
from engine.replay import BrokenReplay, Note, Replay

if TYPE_CHECKING:
    from arena.store.reader import ResultsReader


class Replays:
    """Makes replays of one board's matches, if the installed rules are the ones that they used."""

    def __init__(self, store: "ResultsReader", board: str) -> None:
        facts = store.boards()[board]
        if not (is_installed(game := game_id_of(board)) or game in store.programs()):
            raise ArenaError(
                f'Replays of {facts.name} need the game "{game}". Install its package.'
            )
        self.board = store.board(board)
        self._secret, self._pool = store.secret(), store.pool(board)
        self._other_version = ""
        if self.board.game.rules_version != facts.rules_version:
            self._other_version = (
                f"{facts.name} was played under version {facts.rules_version} of its rules, and "
                f"version {self.board.game.rules_version} is installed. Install that one to replay"
            )
            if not self.board.game.is_versioned_by_release:
                raise ArenaError(f"{self._other_version}.")
        prepare(self.board.game)

    def of(self, match: StoredMatch, notes: Sequence[Note] = ()) -> Replay:
        deal = match.lineup.deal(self._secret, match.id.counter)
        start = self._pool.start(self.board, self._secret, match.lineup, match.id.counter)
        replay = Replay(self.board.starting(start), deal, match.choices, notes)
        if self._other_version:  # Most releases of a library leave a game as it was.
            return replace(replay, confirm=partial(self._confirm, match))
        return replay

    def _confirm(self, stored: StoredMatch, match: Match) -> None:
        faulted = [number for number, seat in enumerate(stored.seats) if seat.fault]
        if outcome_facts(final_outcome(match, faulted)) != outcome_facts(stored.outcome):
            raise BrokenReplay(f"it has another result now. {self._other_version}")
