"""Reads a results folder. Any number of readers can work while a tournament writes to it."""

import json
import shlex
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from arena.config.layout import ARCHIVES, DATABASE, DUELS
from arena.lineups import Lineup, MatchId
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from arena.store.damage import ALL_DEALS, SYMPTOMS, Damage, salvage
from arena.store.database import is_damage, open_for_reading, translate_errors
from arena.store.migrations import RESULTS
from arena.store.records import (
    FAULT_COLUMNS,
    GAME_FAULT_COLUMNS,
    MATCH_COLUMNS,
    NOTE_COLUMNS,
    BoardInfo,
    Exclusion,
    StoredFault,
    StoredGameFault,
    StoredMatch,
    StoredVersion,
    is_complete,
    unpack_notes,
)
from engine.catalog import board_name, is_installed, parse_board
from engine.errors import ArenaError, BadInput, unknown_name_error
from engine.faults import Fault, FaultKind
from engine.game_faults import GameFault
from engine.replay import Note, Replay
from engine.scoring import Measure

_MATCH = ", ".join([*MATCH_COLUMNS, "played_at"])


class ResultsReader:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.archives = ArchiveStore(folder / ARCHIVES)
        self.sql = connection

    def settings(self) -> dict[str, Any]:
        rows = self.sql.execute("SELECT name, value FROM settings")
        return {name: json.loads(value) for name, value in rows}

    def secret(self) -> bytes:
        return bytes.fromhex(self.settings()["secret"])

    def runs(self) -> list[tuple[float, str, str, str]]:
        """Returns each run's start time, release, schedule, and how it enforced limits."""
        query = "SELECT started, release, schedule, enforcement FROM runs ORDER BY rowid"
        return self.sql.execute(query).fetchall()

    def versions(self, names: Collection[str] | None = None) -> dict[str, StoredVersion]:
        """Every version by its key, oldest first. With `names`, only those of these bots."""
        rows = self.sql.execute(
            "SELECT key, name, files, manifest, params, source, remote, added,"
            " entered > 0 AND entered = max(entered) OVER (PARTITION BY name)"
            " FROM versions WHERE :all OR name IN (SELECT value FROM json_each(:names))"
            " ORDER BY added, key",
            {"all": names is None, "names": json.dumps(list(names or ()))},
        )
        return {
            key: StoredVersion(
                BotVersion(
                    name, Manifest.model_validate_json(manifest), files, json.loads(params), source
                ),
                bool(remote),
                added,
                bool(shown),
            )
            for key, name, files, manifest, params, source, remote, added, shown in rows
        }

    def boards(self) -> dict[str, BoardInfo]:
        rows = self.sql.execute(
            "SELECT name, rules_version, seats, roles, sides, measure FROM boards ORDER BY name"
        )
        return {
            name: BoardInfo(
                name,
                rules,
                seats,
                tuple(json.loads(roles)),
                tuple(json.loads(sides)),
                Measure(measure),
            )
            for name, rules, seats, roles, sides, measure in rows
        }

    def board_named(self, text: str) -> str:
        """Returns the stored name of the board that the user typed."""
        boards = self.boards()
        name = text if text in boards else board_name(text)
        if name not in boards:
            raise unknown_name_error(f'board in "{self.folder}" called', name, boards)
        return name

    def lineups(self, board: str | None = None) -> list[Lineup]:
        rows = self.sql.execute(
            "SELECT board, members, rotations FROM lineups"
            " WHERE board = coalesce(?, board) ORDER BY board, members, rotations",
            [board],
        )
        return [_lineup(*row) for row in rows]

    def count(self, lineup: Lineup, groups: int = 1 << 62) -> int:
        """How many matches of the line-up's first `groups` groups are stored."""
        query = "SELECT count(*) FROM matches WHERE lineup = ? AND rotation = ? AND counter < ?"
        return sum(
            self.sql.execute(query, [lineup.id, rotation, groups]).fetchone()[0]
            for rotation in range(lineup.rotations)
        )

    def has_matches(self, lineup: Lineup | None = None) -> bool:
        where, values = ("WHERE lineup = ?", [lineup.id]) if lineup else ("", [])
        return bool(self.sql.execute(f"SELECT 1 FROM matches {where} LIMIT 1", values).fetchone())

    def count_matches_of(self, keys: Iterable[str]) -> Counter[str]:
        """Counts the stored matches of each of these versions."""
        rows = self.sql.execute(
            "SELECT bot, sum((SELECT count(*) FROM matches WHERE lineup = own.id)) FROM"
            " (SELECT DISTINCT lineups.id, value AS bot FROM lineups, json_each(members)"
            " WHERE value IN (SELECT value FROM json_each(?))) AS own GROUP BY bot",
            [json.dumps(list(keys))],
        )
        return Counter(dict(rows))

    def count_all(self) -> int:
        count: int = self.sql.execute("SELECT count(*) FROM matches").fetchone()[0]
        return count

    def played(self, lineup: Lineup, rotation: int, counters: range) -> set[int]:
        """Which of these deals have been played in this rotation."""
        rows = self.sql.execute(
            "SELECT counter FROM matches"
            " WHERE lineup = ? AND rotation = ? AND counter >= ? AND counter < ?",
            [lineup.id, rotation, counters.start, counters.stop],
        )
        return {counter for (counter,) in rows}

    def groups(self, lineup: Lineup, counters: range = ALL_DEALS) -> Iterator[list[StoredMatch]]:
        """Yields the stored matches of each deal in order, whether or not its group is complete."""
        board = self.boards()[lineup.board]
        rotations = ", ".join(map(str, range(lineup.rotations)))
        rows = self.sql.execute(
            f"SELECT {_MATCH} FROM matches WHERE lineup = ? AND rotation IN ({rotations})"
            " AND counter >= ? AND counter < ? ORDER BY counter, rotation",
            [lineup.id, counters.start, counters.stop],
        )
        for _, group in groupby(rows, key=lambda row: row[2]):
            yield [StoredMatch.unpack(row[:-1], lineup, board, row[-1]) for row in group]

    def complete_groups(
        self, lineup: Lineup, counters: range = ALL_DEALS
    ) -> Iterator[list[StoredMatch]]:
        return (group for group in self.groups(lineup, counters) if is_complete(lineup, len(group)))

    def groups_or_damage(self, lineup: Lineup) -> Iterator[list[StoredMatch] | Damage]:
        """Like `groups`, but it reports damaged matches and goes on."""
        return salvage(lineup, partial(self.groups, lineup))

    def is_rated(self, match: StoredMatch) -> bool:
        """Whether the match's group is complete, so that the match counts and may be shown."""
        counter = match.id.counter
        return any(self.complete_groups(match.lineup, range(counter, counter + 1)))

    def match(self, id: MatchId) -> StoredMatch:
        row = self.sql.execute(
            f"SELECT board, members, rotations, {_MATCH} FROM matches JOIN lineups ON lineup = id"
            " WHERE lineup = ? AND counter = ? AND rotation = ?",
            id,
        ).fetchone()
        if row is None:
            raise BadInput(
                f'There is no match {id} in "{self.folder}". '
                f"List them with: arena matches {shlex.quote(str(self.folder))}"
            )
        return StoredMatch.unpack(row[3:-1], _lineup(*row[:3]), self.boards()[row[0]], row[-1])

    def replay(self, match: StoredMatch, notes_of: Collection[int] = ()) -> Replay:
        """Notes are private, so it has only those of the seats in `notes_of`."""
        return self.replays(match.lineup).of(match, self.notes(match.id, notes_of))

    def notes(self, match: MatchId, seats: Collection[int]) -> list[Note]:
        query = (
            f"SELECT {', '.join(NOTE_COLUMNS)} FROM notes"
            " WHERE lineup = ? AND counter = ? AND rotation = ? AND seat = ?"
        )
        rows = (row for seat in seats for row in self.sql.execute(query, [*match, seat]))
        return [note for row in rows for note in unpack_notes(row)]

    def replays(self, lineup: Lineup) -> "Replays":
        return Replays(self.boards()[lineup.board], self.secret())

    def faults(self, match: MatchId | None = None) -> Iterator[StoredFault]:
        where = " WHERE lineup = ? AND counter = ? AND rotation = ?" if match else ""
        columns = ", ".join(FAULT_COLUMNS)
        query = f"SELECT {columns} FROM faults{where} ORDER BY lineup, counter, rotation, seat"
        for *id, seat, bot, kind, detail, decision, answer, log in self.sql.execute(
            query, match or ()
        ):
            summary = json.loads(answer)  # A list of indexes, an Action as text, or null.
            summary = tuple(summary) if isinstance(summary, list) else summary
            fault = Fault(seat, FaultKind(kind), detail, decision, summary, log)
            yield StoredFault(MatchId(*id), bot, fault)

    def count_faults(self) -> list[tuple[str, FaultKind, int]]:
        """Counts the matches in which each bot had each kind of fault."""
        rows = self.sql.execute(
            "SELECT bot, kind, count(*) FROM"
            " (SELECT DISTINCT bot, kind, lineup, counter, rotation FROM faults) GROUP BY bot, kind"
        )
        return [(bot, FaultKind(kind), matches) for bot, kind, matches in rows]

    def game_faults(self, board: str | None = None) -> list[StoredGameFault]:
        columns = ", ".join(GAME_FAULT_COLUMNS)
        rows = self.sql.execute(
            f"SELECT board, {columns} FROM game_faults JOIN lineups ON lineup = id"
            " WHERE board = coalesce(?, board) ORDER BY board, counter, lineup",
            [board],
        )
        return [
            StoredGameFault(MatchId(*id), GameFault(name, deal, choices, bool(hung), summary, text))
            for name, *id, deal, choices, hung, summary, text in rows
        ]

    def failed(self, lineup: Lineup, counters: range) -> set[int]:
        """Which of these deals are not played, because the game fails in them."""
        rows = self.sql.execute(
            "SELECT counter FROM game_faults WHERE lineup = ? AND counter >= ? AND counter < ?",
            [lineup.id, counters.start, counters.stop],
        )
        return {counter for (counter,) in rows}

    def exclusions(self) -> list[Exclusion]:
        rows = self.sql.execute(
            "SELECT board, bot, suspended, reason, log FROM exclusions ORDER BY board, bot"
        )
        return [Exclusion(board, bot, bool(state), *why) for board, bot, state, *why in rows]

    @contextmanager
    def diagnosing_damage(self) -> Iterator[None]:
        """If the block fails in a way that damage could explain, this looks for the damage."""
        try:
            yield
        except SYMPTOMS as error:
            is_sqlite = isinstance(error, sqlite3.Error)
            if isinstance(error, BadInput) or (is_sqlite and not is_damage(error)):
                raise
            if problem := self._find_damage():
                raise damage_error(self.folder, problem) from None
            raise

    def _find_damage(self) -> str | None:
        try:
            self.settings(), self.boards(), self.exclusions()
            versions = self.versions()
            for lineup in self.lineups():
                if not versions.keys() >= set(lineup.members):
                    return "the list of bots"
                for found in self.groups_or_damage(lineup):
                    if isinstance(found, Damage):
                        return found.matches
            list(self.faults())
        except SYMPTOMS:
            return "its settings, bots or faults"
        return None


def damage_error(folder: Path, what: str) -> BadInput:
    return BadInput(
        f'"{folder / DATABASE}" is damaged: {what} can\'t be read. Restore it from a copy. '
        "Without a copy, `arena verify` lists the damage, and `arena export` saves the rest."
    )


class Replays:
    """Makes replays of one board's matches, if the installed rules are the ones that they used."""

    def __init__(self, facts: BoardInfo, secret: bytes) -> None:
        if not is_installed(game := facts.name.partition(":")[0]):
            raise ArenaError(
                f'Replays of {facts.name} need the game "{game}". Install its package.'
            )
        self.board = parse_board(facts.name)
        self._secret = secret
        if self.board.game.rules_version != facts.rules_version:
            raise ArenaError(
                f"{facts.name} was played under version {facts.rules_version} of its rules, and "
                f"version {self.board.game.rules_version} is installed. Install that one to replay."
            )

    def of(self, match: StoredMatch, notes: Sequence[Note] = ()) -> Replay:
        deal = match.lineup.deal(self._secret, match.id.counter)
        return Replay(self.board, deal, match.choices, notes)


def _lineup(board: str, members: str, rotations: int) -> Lineup:
    return Lineup(board, tuple(json.loads(members)), rotations)


@contextmanager
def read_if_any(folder: Path) -> Iterator[ResultsReader | None]:
    """Gives the results as they are at this moment, or None if the folder holds none."""
    path = folder / DATABASE
    with translate_errors(path), open_for_reading(path, RESULTS, salvage=True) as connection:
        if connection is None:
            yield None
            return
        reader = ResultsReader(folder, connection)
        with reader.diagnosing_damage():
            yield reader if reader.settings() else None


@contextmanager
def read(folder: Path) -> Iterator[ResultsReader]:
    with read_if_any(folder) as reader:
        if reader is None and folder.name == DATABASE:
            raise BadInput(f'Name the folder that holds the database: "{folder.parent}".')
        if reader is None and folder.is_file():
            rate = shlex.join(["arena", "rate", str(folder)])
            raise BadInput(f'"{folder}" is a file, not a results folder. For a CSV, use: {rate}')
        if reader is None and (folder / DUELS / DATABASE).exists():
            raise BadInput(f'"{folder}" holds only duels. For those, name "{folder / DUELS}".')
        if reader is None:
            raise BadInput(
                f'There are no results in "{folder}". Name the folder that has them, '
                f"or play some with: arena run --out {shlex.quote(str(folder))}"
            )
        yield reader
