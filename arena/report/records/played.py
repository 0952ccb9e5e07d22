"""Turns the rated matches of an OpenSpiel game of two seats into lists of moves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import chain
from typing import NamedTuple

from arena.config.match_terms import parse_clock
from arena.report.queries.matches import label_versions
from arena.report.text.export import rated_groups
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch
from engine.errors import ArenaError, BadInput
from engine.faults import Fault, FaultKind
from engine.game import Board
from engine.match import Match
from engine.openspiel.commentary.base import COLOURS
from engine.replay import BrokenReplay, Replay
from engine.rulings import Ruling
from engine.scoresheet import Evaluation, Scoresheet
from engine.transcript import describe_ending


class Move(NamedTuple):
    seat: int
    """It is -1 for chance."""
    id: int
    name: str
    is_opening: bool
    seconds_left: float | None
    evaluation: Evaluation | None


@dataclass(frozen=True)
class Played:
    stored: StoredMatch
    board: Board
    """It has the match's start."""
    names: Sequence[str]
    """The bot in each seat."""
    clock: tuple[float, float] | None
    moves: Sequence[Move]
    """They stop at a fault, without the random play that may have followed it."""
    faults: Sequence[Fault]
    ruling: Ruling | None
    told_ending: str
    """In the words of its replay. It is empty after a fault."""

    @property
    def winner(self) -> int | None:
        ranks = [seat.rank for seat in self.stored.seats]
        return None if ranks[0] == ranks[1] else ranks.index(1)

    @property
    def day(self) -> date | None:
        when = self.stored.played_at
        return None if when is None else datetime.fromtimestamp(when, UTC).date()

    @property
    def was_late(self) -> bool:
        return any(fault.kind is FaultKind.TIMEOUT for fault in self.faults)

    @property
    def ending(self) -> str:
        """Why the match ended."""
        if self.faults:
            return " ".join(
                f"{COLOURS[fault.seat]} lost on time."
                if fault.kind is FaultKind.TIMEOUT
                else f"{COLOURS[fault.seat]} forfeited ({fault.kind})."
                for fault in self.faults
            )
        return self.ruling.describe(COLOURS[self.ruling.seat]) if self.ruling else self.told_ending


def played_matches(
    store: ResultsReader, game: str, only: str | None, what: str
) -> Iterator[Played]:
    """The matches of the game's boards, or of the board `only`. `what` names the format."""
    boards = [name for name in ([only] if only else store.boards()) if name.split(":")[0] == game]
    if not boards:
        where = only or f'"{store.folder}"'
        raise BadInput(f"{what} is for {game}, and {where} has none of it. Use --format csv.")
    clock = store.settings().get("clock")
    for board in boards:
        lineups = store.lineups(board)
        labels = label_versions(key for lineup in lineups for key in lineup.members)
        replays = store.replays(lineups[0]) if lineups else None
        for stored in chain.from_iterable(rated_groups(store, board)):
            assert replays is not None
            faults = [found.fault for found in store.faults(stored.id)]
            try:
                replay = replays.of(stored)
                match = Match(replay.board, replay.deal)
                moves = _moves(match, replay, faults, store.scoresheet(stored.id))
            except BrokenReplay as error:
                raise ArenaError(
                    f"The replay of {stored.id} is broken: {error}. "
                    "Check the folder with: arena verify"
                ) from None
            names = [labels[seat.key] for seat in stored.seats]
            time = parse_clock(clock) if clock else None
            ruling = next(iter(match.rulings), None)
            told = "" if faults else " ".join(describe_ending(match))
            yield Played(stored, replay.board, names, time, moves, faults, ruling, told)


def _moves(match: Match, replay: Replay, faults: Sequence[Fault], sheet: Scoresheet) -> list[Move]:
    """Plays the replay on the new `match`, up to its first fault."""
    made = Counter[int]()
    log, faulted = match.state.log, {(fault.seat, fault.decision) for fault in faults}
    opening = len(log) if replay.board.start.moves else 0
    decisions: dict[int, int] = {}
    for seat in replay.decisions(match):
        if (seat, made[seat]) in faulted:
            break
        decisions[len(log)] = made[seat]
        made[seat] += 1
    moves = []
    for index, (event, _) in enumerate(log):
        (move,) = replay.board.game.decode("Event", event).moves
        decision = decisions.get(index, -1)  # A forced move is no decision.
        left = sheet.clocks[move.seat].get(decision)
        seconds = None if left is None else left / 1000
        evaluation = sheet.evaluations[move.seat].get(decision)
        moves.append(Move(move.seat, move.id, move.name, index < opening, seconds, evaluation))
    return moves
