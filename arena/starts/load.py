"""Makes each board's pool from the `openings` and `maps` of a run, and checks it."""

import glob
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from arena.starts.pool import NO_POOL, Pool, Pools, random_line
from engine.chance import Chance, deal_from_seed
from engine.errors import BadInput
from engine.game import Board
from engine.game_faults import RULES_ERRORS, GameFault
from engine.hangs import calls_rules, watch_for_hangs
from engine.match import Match
from engine.start import Start

RANDOM = "random:"
BOOK_GAME = "openspiel.chess"
BOOK_SUFFIXES = (".pgn", ".epd", ".fen")
MAX_RANDOM_MOVES = 100
MAX_OPENINGS = 100_000
MAX_BOOK_BYTES = 256 << 20
MAX_MAPS = 1000
MAX_MAPS_BYTES = 64 << 20
_MAX_VARIATIONS = 1 << 40
_SAMPLE_LINES = 40

logger = logging.getLogger(__name__)

_books: dict[tuple[str, str, Board, int], Pool] = {}
"""A large book takes a minute to read, and a competition needs it for each of its rounds."""


def check_openings(text: str) -> str:
    """Raises ValueError unless it is `random:N` or the path of a book."""
    count = text.lower().removeprefix(RANDOM).strip()
    if text.lower().startswith(RANDOM):
        if not (count.isdecimal() and len(count) < 9 and 1 <= int(count) <= MAX_RANDOM_MOVES):
            raise ValueError(f"Give random:N from 1 to {MAX_RANDOM_MOVES} moves, as in random:4")
        return f"{RANDOM}{int(count)}"
    if not text.lower().endswith(BOOK_SUFFIXES):
        raise ValueError(f'"{text}" is neither random:N, as in random:4, nor a .pgn or .epd file')
    return text


@dataclass(frozen=True)
class Sources:
    """Where a run's starts come from. Each board takes what its game can use."""

    openings: str | None = None
    maps: Sequence[str] = ()
    """Patterns, such as maps/*.txt. A folder stands for all the files in it."""

    @property
    def random_moves(self) -> int:
        text = self.openings or ""
        return int(text.removeprefix(RANDOM)) if text.startswith(RANDOM) else 0

    @property
    def book(self) -> Path | None:
        return Path(self.openings) if self.openings and not self.random_moves else None

    def relative_to(self, folder: Path) -> "Sources":
        openings = str(folder / self.book.expanduser()) if self.book else self.openings
        escaped = Path(glob.escape(str(folder)))
        return Sources(openings, tuple(str(escaped / Path(one).expanduser()) for one in self.maps))

    def private_paths(self) -> tuple[Path, ...]:
        """What the sandbox must hide: the files, or their folder if it holds nothing else."""
        books = [self.book] if self.book and self.book.is_file() else []
        files = {file.resolve() for file in chain(books, *map(_files, self.maps))}
        parents = {file.parent for file in files}
        whole = {folder for folder in parents if files.issuperset(folder.glob("[!.]*"))}
        return tuple(sorted(whole | {file for file in files if file.parent not in whole}))

    def load(self, boards: Sequence[Board], stored: Pools, most: int = MAX_OPENINGS) -> Pools:
        """`stored` saves reading a book again, and `most` limits the openings taken from one."""
        watch_for_hangs()
        with_maps = _takers(boards, "maps", _why_no_maps) if self.maps else []
        why_not = _why_no_book if self.book else _why_no_openings
        with_openings = _takers(boards, "openings", why_not) if self.openings else []
        maps, pools = _read_maps(self.maps) if self.maps else NO_POOL, {}
        for board in boards:
            pool = maps if board in with_maps else NO_POOL
            for start in pool.maps:
                _check_map(board.starting(start))
            if board in with_openings and self.book:
                pool = _read_book(self.book, board, stored.get(board.name, NO_POOL), most)
            elif board in with_openings:
                pool = _with_random_moves(pool, board, self.random_moves)
            if pool is not NO_POOL:
                pools[board.name] = pool
        return pools


def _takers(boards: Sequence[Board], what: str, why_not: Callable[[Board], str]) -> list[Board]:
    refused = {board: reason for board in boards if (reason := why_not(board))}
    if refused and len(refused) == len(set(boards)):
        raise BadInput(f"{boards[0]} can't take these {what}, because {refused[boards[0]]}.")
    for board, reason in refused.items():
        logger.info("%s is played without the %s, because %s.", board, what, reason)
    return [board for board in boards if board not in refused]


def _why_no_maps(board: Board) -> str:
    return "" if board.game.takes_maps else "its game reads no map"


def _why_no_openings(board: Board) -> str:
    return "its game has secrets" if board.game.hides_something else ""


def _why_no_book(board: Board) -> str:
    if board.game.id == BOOK_GAME:
        return ""
    return _why_no_openings(board) or f"a book is for {BOOK_GAME}. Other games take random:N"


def _files(pattern: str) -> list[Path]:
    if Path(pattern).is_file():
        return [Path(pattern)]
    found = glob.glob(pattern, recursive=True)
    if len(found) == 1 and Path(found[0]).is_dir():
        found = glob.glob(f"{glob.escape(found[0])}/*")
    return [path for path in map(Path, found) if path.is_file()]


def _read_maps(patterns: Sequence[str]) -> Pool:
    files: dict[str, Path] = {}
    for pattern in patterns:
        if not (found := _files(pattern)):
            raise BadInput(f'No map matches "{pattern}". Write a pattern such as "maps/*.txt".')
        for file in found:
            if not (other := files.setdefault(file.name, file)).samefile(file):
                raise BadInput(f'The maps "{other}" and "{file}" have one name. Rename one.')
    if len(files) > MAX_MAPS or sum(map(_size, files.values())) > MAX_MAPS_BYTES:
        limit = f"{MAX_MAPS:,} maps, of {MAX_MAPS_BYTES >> 20} MiB in all"
        raise BadInput(f'"{patterns[0]}" matches too much. A run can have {limit}.')
    # A name may hold bytes that are not text, which SQLite refuses.
    maps = [
        Start(name.encode(errors="replace").decode(), _read(file))
        for name, file in sorted(files.items())
    ]
    digest = blake2b(repr([(start.name, start.map) for start in maps]).encode())
    return Pool(tuple(maps), digest=digest.hexdigest())


def _read_book(path: Path, board: Board, stored: Pool, most: int) -> Pool:
    if not path.is_file():
        raise BadInput(f'There is no book of openings "{path}".')
    if _size(path) > MAX_BOOK_BYTES:
        raise BadInput(f'"{path}" is over {MAX_BOOK_BYTES >> 20} MiB. Use a part of it.')
    digest = blake2b(data := _read(path)).hexdigest()
    key = digest, path.name, board, most
    if known := stored if digest == stored.digest else _books.get(key):
        return known
    if not find_spec("chess"):
        from leaderboards.files.pgn import NEEDS_PYTHON_CHESS

        raise BadInput(f"Reading a book {NEEDS_PYTHON_CHESS}")
    from arena.starts.books import read_book

    starts = read_book(path, data, board, most)
    name = path.name.encode(errors="replace").decode()
    _books[key] = Pool(tuple(starts), book=name, digest=digest)
    return _books[key]


def _size(file: Path) -> int:
    return file.stat().st_size


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise BadInput(f'Cannot read "{file}": {error.strerror}.') from None


@calls_rules
def _check_map(board: Board) -> None:
    deal = deal_from_seed("map")
    try:
        Match(board, deal).state._close()
    except RULES_ERRORS as error:
        fault = GameFault.of(board, deal, None, error)
        is_refusal = type(error) in (ValueError, BadInput)
        reason = str(error) if is_refusal else f"{fault.summary}\n{fault.traceback}".rstrip()
        raise BadInput(f'{board} can\'t play the map "{board.start.name}": {reason}') from None


def _with_random_moves(pool: Pool, board: Board, count: int) -> Pool:
    lines = []
    for number in range(_SAMPLE_LINES):
        deal, start = deal_from_seed(number), pool.starts[number % len(pool.starts)]
        lines.append(random_line(board.starting(start), deal, count, 0, Chance(deal)))
    playable = [line for line in lines if not line.ends_the_match]
    if len(playable) < _SAMPLE_LINES / 4:
        raise BadInput(f"Most matches of {board} are over after {count} random moves. Use fewer.")
    variations = min(_MAX_VARIATIONS, *(line.alternatives for line in playable))
    return replace(pool, random_moves=count, variations=variations)
