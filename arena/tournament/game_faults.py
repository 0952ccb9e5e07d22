"""What a run does about the groups in which a game has failed."""

from collections.abc import Collection, Iterator, Mapping

from arena.store.game_faults import describe_all
from arena.store.reader import ResultsReader
from arena.store.records import StoredGameFault
from arena.store.writer import ResultsWriter
from engine.catalog import parse_board
from engine.errors import ArenaError
from engine.game_faults import repeat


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
            if again := repeat(parse_board(board), fault.deal, fault.choices):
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
