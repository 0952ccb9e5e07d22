"""Reads a results folder. Any number of readers can work while a tournament writes to it."""

import json
import math
import shlex
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from arena.config.game_folders import GameFiles
from arena.config.layout import ARCHIVES, DATABASE, DUELS
from arena.lineups import ALL_DEALS, Lineup, MatchId
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from arena.programs.games import by_id, stored_game
from arena.starts.pool import NO_POOL, Pool, Pools
from arena.store.damage import Damage, salvage
from arena.store.database import open_for_reading, translate_errors
from arena.store.diagnosis import diagnosing_damage
from arena.store.migrations import RESULTS
from arena.store.pools import read_pool
from arena.store.records import (
    COUNTER_COLUMNS,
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
from arena.store.replays import Replays
from engine.catalog import board_name, game_id_of, parse_board
from engine.errors import BadInput, unknown_name_error
from engine.faults import Fault, FaultKind
from engine.game import Board, Defaults, Game
from engine.game_faults import GameFault
from engine.replay import Note, Replay
from engine.scoresheet import Scoresheet
from engine.scoring import Measure

_LINEUP = "board, members, rotations, digest, series"
_MATCH = ", ".join([*MATCH_COLUMNS, "played_at"])


class ResultsReader:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.archives = ArchiveStore(folder / ARCHIVES)
        self.sql = connection
        self._pools: dict[str, Pool] = {}

    def settings(self) -> dict[str, Any]:
        rows = self.sql.execute("SELECT name, value FROM settings")
        return {name: json.loads(value) for name, value in rows}

    def secret(self) -> bytes:
        return bytes.fromhex(self.settings()["secret"])

    def runs(self) -> list[tuple[float, str, str, str]]:
        """Returns each run's start time, release, schedule, and how it enforced limits."""
        query = "SELECT started, release, schedule, enforcement FROM runs ORDER BY rowid"
        return self.sql.execute(query).fetchall()

    def seconds_played(self) -> float:
        """Adds up the time from the start of each run to the last match that it stored."""
        query = "SELECT max(played_at) - ?1 FROM matches WHERE played_at >= ?1 AND played_at < ?2"
        starts = [*(run[0] for run in self.runs()), math.inf]
        return sum(self.sql.execute(query, span).fetchone()[0] or 0.0 for span in pairwise(starts))

    def is_of_competition(self) -> bool:
        """Whether a competition plays here, so that each bot's counters are its team's secret."""
        return bool(self.settings().get("competition"))

    def disqualified(self) -> set[str]:
        """The names of the bots whose matches count in no rating."""
        rows = self.sql.execute("SELECT value FROM settings WHERE name = 'disqualified'")
        return {name for (names,) in rows for name in json.loads(names)}

    def boards_without_secrets(self) -> set[str]:
        """Those whose games hide nothing from a seat. Release 0.1.0 did not record them."""
        return set(self.settings().get("without_secrets", ()))

    def versions(self, names: Collection[str] | None = None) -> dict[str, StoredVersion]:
        """Every version by its key, oldest first. With `names`, only those of these bots."""
        rows = self.sql.execute(
            "SELECT key, name, files, manifest, params, source, remote, added,"
            " entered > 0 AND entered = max(entered) OVER (PARTITION BY name)"
            " FROM versions WHERE :all OR name IN (SELECT value FROM json_each(:names))"
            " ORDER BY added, key",
            {"all": names is None, "names": json.dumps(list(names or ()))},
        )
        out = self.disqualified()
        return {
            key: StoredVersion(
                BotVersion(name, Manifest.from_json(manifest), files, json.loads(params), source),
                bool(remote),
                added,
                bool(shown) and name not in out,
            )
            for key, name, files, manifest, params, source, remote, added, shown in rows
        }

    def keys_and_names(self) -> set[str]:
        """Each way to name a stored bot: NAME@VERSION, and NAME."""
        versions = self.versions()
        return {*versions, *(version.package.name for version in versions.values())}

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

    def defaults(self) -> Defaults:
        """The defaults that the names of this folder's boards leave out."""
        # Folders of release 0.1.0 recorded none, so their games have an empty entry.
        games = (name.partition(":")[0] for (name,) in self.sql.execute("SELECT name FROM boards"))
        recorded: Defaults = self.settings().get("defaults", {})
        return {**{game: {} for game in games}, **recorded}

    def board(self, name: str) -> Board:
        """A board of this folder, with the options that it has here."""
        return parse_board(name, self.defaults(), self.program(name))

    def programs(self) -> dict[str, GameFiles]:
        """The games that are programs, by their ids. The folder holds one version of each."""
        stored = self.settings().get("programs", {})
        return {game: GameFiles(game, files) for game, files in stored.items()}

    def program(self, board: str) -> Game | None:
        stored = self.programs().get(game_id_of(board))
        return stored and stored_game(self.archives, stored)

    def pool(self, board: str) -> Pool:
        """The board's openings or maps, or NO_POOL."""
        self._pools[board] = read_pool(self.sql, board, self._pools.get(board, NO_POOL))
        return self._pools[board]

    def pools(self) -> Pools:
        pools = {board: self.pool(board) for board in self.boards()}
        return {board: pool for board, pool in pools.items() if pool is not NO_POOL}

    def board_named(self, text: str) -> str:
        """Returns the stored name of the board that the user typed."""
        boards = self.boards()
        text = text if text in boards else by_id(text)
        name = text if text in boards else board_name(text, self.defaults(), self.program(text))
        if name not in boards:
            raise unknown_name_error(f'board in "{self.folder}" called', name, boards)
        return name

    def lineups(self, board: str | None = None, without: Collection[str] = ()) -> list[Lineup]:
        """Leaves out the line-ups that have a bot of a name in `without`."""
        rows = self.sql.execute(
            f"SELECT {_LINEUP} FROM lineups"
            " WHERE board = coalesce(?, board) ORDER BY board, members, rotations",
            [board],
        )
        lineups, out = (
            [_lineup(*row) for row in rows],
            set(self.versions(without) if without else ()),
        )
        return [lineup for lineup in lineups if out.isdisjoint(lineup.members)]

    def lineup_of(self, board: str, members: Iterable[str]) -> Lineup:
        """The line-up in which these versions meet, even if one has been renamed since."""
        new = Lineup.of(board, members)
        query = f"SELECT {_LINEUP} FROM lineups WHERE board = ? AND digest IS NOT NULL"
        renamed = (_lineup(*row) for row in self.sql.execute(query, [board]))
        return next((old for old in renamed if Lineup.of(board, old.members) == new), new)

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
        # Given a literal list of rotations, SQLite 3.34 would scan from the line-up's first deal.
        rows = self.sql.execute(
            f"SELECT {_MATCH} FROM matches WHERE lineup = ?"
            " AND rotation IN (SELECT value FROM json_each(?))"
            " AND counter >= ? AND counter < ? ORDER BY counter, rotation",
            [lineup.id, json.dumps(list(range(lineup.rotations))), counters.start, counters.stop],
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
            f"SELECT {_LINEUP}, {_MATCH} FROM matches JOIN lineups ON lineup = id"
            " WHERE lineup = ? AND counter = ? AND rotation = ?",
            id,
        ).fetchone()
        if row is None:
            raise BadInput(
                f'There is no match {id} in "{self.folder}". '
                f"List them with: arena matches {shlex.quote(str(self.folder))}"
            )
        return StoredMatch.unpack(row[5:-1], _lineup(*row[:5]), self.boards()[row[0]], row[-1])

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

    def counters(self, lineup: Lineup) -> Iterator[tuple[MatchId, int, dict[str, float]]]:
        """Yields each match and seat that has counted anything, with its totals."""
        query = f"SELECT {', '.join(COUNTER_COLUMNS)} FROM counters WHERE lineup = ?"
        for *id, seat, totals in self.sql.execute(query, [lineup.id]):
            yield MatchId(*id), seat, json.loads(totals)

    def counter_names(self, board: str | None) -> list[str]:
        rows = self.sql.execute(
            "SELECT DISTINCT key FROM counters, json_each(totals) WHERE lineup IN"
            " (SELECT id FROM lineups WHERE board = coalesce(?, board)) ORDER BY key",
            [board],
        )
        return [name for (name,) in rows]

    def scoresheet(self, match: MatchId) -> Scoresheet:
        query = "SELECT sheet FROM scoresheets WHERE lineup = ? AND counter = ? AND rotation = ?"
        row = self.sql.execute(query, match).fetchone()
        return Scoresheet.unpack(row[0]) if row else Scoresheet()

    def board_of(self, match: MatchId) -> Board:
        """The board with the match's start. The match need not be stored, but its line-up must."""
        query = f"SELECT {_LINEUP} FROM lineups WHERE id = ?"
        lineup = _lineup(*self.sql.execute(query, [match.lineup]).fetchone())
        board = self.board(lineup.board)
        return board.starting(
            self.pool(board.name).start(board, self.secret(), lineup, match.counter)
        )

    def replays(self, lineup: Lineup) -> Replays:
        return Replays(self, lineup.board)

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

    def excluded(self, board: str) -> set[str]:
        """The keys of the versions that were left out of the board, or suspended from it."""
        return {exclusion.bot for exclusion in self.exclusions() if exclusion.board == board}


def _lineup(
    board: str, members: str, rotations: int, digest: bytes | None, series: str | None
) -> Lineup:
    return Lineup(board, tuple(json.loads(members)), rotations, digest, series)


@contextmanager
def read_if_any(folder: Path) -> Iterator[ResultsReader | None]:
    """Gives the results as they are at this moment, or None if the folder holds none."""
    path = folder / DATABASE
    with translate_errors(path), open_for_reading(path, RESULTS, salvage=True) as connection:
        if connection is None:
            yield None
            return
        reader = ResultsReader(folder, connection)
        with diagnosing_damage(reader):
            yield reader if reader.settings() else None


def defaults_in(folder: Path) -> Defaults:
    """The defaults that a folder keeps. A folder that has no results yet keeps none."""
    with read_if_any(folder) as store:
        return store.defaults() if store else {}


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
