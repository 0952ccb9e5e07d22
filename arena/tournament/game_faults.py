"""What a run does about the groups in which a game has failed."""

from collections.abc import Collection, Iterator, Mapping

from arena.starts.pool import Pool
from arena.store.game_faults import describe_all
from arena.store.reader import ResultsReader
from arena.store.records import StoredGameFault
from arena.store.writer import ResultsWriter
from engine.chance import Chance, deal_from_seed
from engine.errors import ArenaError
from engine.game import Board
from engine.game_faults import GameError, GameFault, repeat
from engine.match import Match, play_randomly
from engine.program.game import ProgramGame
from engine.program.process import ProgramFailed

_TRIES_TO_END = 3


def check_that_matches_end(plain: Board, pool: Pool) -> None:
    """Raises GameError if a program hangs, or never ends, in a few random matches in a row.

    With bots, it would take minutes to learn that, since each step then needs their messages.
    """
    for seed in range(_TRIES_TO_END if isinstance(plain.game, ProgramGame) else 0):
        deal = deal_from_seed(seed)
        match, board = None, pool.for_deal(plain, deal)
        try:
            match = Match(board, deal)
            play_randomly(match, Chance(deal))
            return
        except ProgramFailed as failure:
            if not failure.is_hang:
                return
            if seed == _TRIES_TO_END - 1:
                raise GameError(GameFault.of(board, deal, match, failure)) from None


def clear_fixed_faults(store: ResultsWriter, board: str, field: Collection[str]) -> None:
    """Repeats the stored faults with no bots. Those that are gone are deleted, and so played."""
    fixed, still_hangs, secret = [], False, store.secret()
    lineups = {lineup.id: lineup for lineup in store.lineups(board)}
    for stored in _faults_among(store, board, field):
        fault, match = stored.fault, stored.match
        # A folder that has no matches yet may have been given another seed.
        if fault.deal != lineups[match.lineup].deal(secret, match.counter):
            fixed.append(match)
        elif not (fault.is_hang and still_hangs):  # Each hang takes seconds, so one is enough.
            if again := repeat(store.board_of(match), fault.deal, fault.choices):
                still_hangs |= again.is_hang
            else:
                fixed.append(match)
    store.delete_game_faults(fixed)


def game_error(
    store: ResultsReader, fields: Mapping[str, Collection[str]], stopped: Collection[str]
) -> ArenaError | None:
    """The error with which a run of these fields ends, if any. `stopped` are boards it gave up."""
    faults = [
        stored for board, field in fields.items() for stored in _faults_among(store, board, field)
    ]
    if not faults:
        return None
    notes = [
        f"Play on {board} was stopped, because nearly every group failed." for board in stopped
    ]
    return ArenaError("\n".join([describe_all(store.folder, faults), *sorted(notes)]))


def _faults_among(
    store: ResultsReader, board: str, field: Collection[str]
) -> Iterator[StoredGameFault]:
    bots = set(field)
    if faults := store.game_faults(board):
        ours = {lineup.id for lineup in store.lineups(board) if bots.issuperset(lineup.members)}
        yield from (stored for stored in faults if stored.match.lineup in ours)
