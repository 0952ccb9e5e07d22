"""Makes a Game of a program's files, and decides where it may run.

A game whose folder the user has named runs where their settings say. A game that only comes with
a results folder may be anyone's, so it runs in the sandbox with no network, or not at all.
"""

import re
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

from arena.config.game_folders import GAME_FILE, GameFiles, split_folder
from arena.config.hosting import NO_LIMIT, HostingSettings
from arena.config.settings import WORKER_MEMORY
from arena.config.toml import read_toml
from arena.hosting.host import check_sandbox
from arena.packages.archive import ArchiveStore, unpack
from arena.packages.game import GameManifest, GamePackage, pack_game, read_game
from arena.programs.pool import ProgramPool
from copsarena.v1.program_pb2 import Program
from engine import catalog
from engine.errors import ArenaError, BadInput
from engine.game import Board, Defaults, Game, Option
from engine.program.game import ProgramGame, ProgramNarrator
from engine.program.rules import ProgramState
from engine.scoring import Scoring

_DEFAULT_HOSTING = HostingSettings()
_FOR_STRANGERS = HostingSettings(sandbox=True, fetch=False).model_copy(update={"memory": 4 << 30})
_BUDGET = WORKER_MEMORY // 2
"""For the processes of one game, outside a worker."""

_OR_TRUST = (
    "If you have the same version of the game's folder and trust it, run: "
    "arena --trust-game FOLDER COMMAND"
)

_lock = threading.Lock()
_named: dict[str, ProgramGame] = {}
"""The games whose folders were named in this process, by the hash of their files."""
_strangers: dict[Path, ProgramGame] = {}
"""The games that only came with results, by their archives."""


def adopt(board: str, hosting: HostingSettings = _DEFAULT_HOSTING, base: Path = Path()) -> str:
    """If the text names a game's folder, adds that game to the catalog.

    It returns the text with the game's id in place of the path. Give it only text from the user.
    """
    if not (found := split_folder(board, base)):
        return board
    folder, rest = found
    package = pack_game(folder, _own_archives())
    if package.name in catalog.game_ids(outside=False):
        raise BadInput(f'{folder / GAME_FILE}: id: "{package.name}" is a built-in game. Rename it.')
    _add_named(
        package, _own_archives().path(package), _trusted(hosting, package.manifest), str(folder)
    )
    return package.name + rest


def adopt_all(
    boards: Sequence[str], hosting: HostingSettings = _DEFAULT_HOSTING, base: Path = Path()
) -> list[str]:
    """Like `adopt`. A board may also give the id of a game whose folder an earlier one gave."""
    names, games = [], dict[str, Game]()
    for board in boards:
        names.append(adopt(board, hosting, base))
        game = catalog.find_game(catalog.game_id_of(names[-1]))
        if games.setdefault(game.id, game) is not game:
            raise BadInput(f'Two different games have the id "{game.id}". Change one of them.')
    return names


def open_boards(
    boards: Sequence[str],
    hosting: HostingSettings = _DEFAULT_HOSTING,
    defaults: Defaults | None = None,
) -> list[Board]:
    """The boards that the user has typed, without repeats. Games that are programs are built."""
    parsed = [catalog.parse_board(name, defaults) for name in adopt_all(boards, hosting)]
    for board in parsed:
        prepare(catalog.playable(board).game)
    return list(dict.fromkeys(parsed))


def by_id(board: str, base: Path = Path()) -> str:
    """Like `adopt`, for a board of stored results. The folder is read, but it is not trusted."""
    found = split_folder(board, base)
    return read_toml(found[0] / GAME_FILE, GameManifest).id + found[1] if found else board


def store_game(game: ProgramGame, archives: ArchiveStore) -> GameFiles:
    stored = GameFiles(game.id, game.files, not _is_strangers(game))
    archives.copy_file(pool_of(game).archive(), stored)
    return stored


def stored_game(archives: ArchiveStore, stored: GameFiles) -> ProgramGame:
    """The game of a results folder. It starts no process until a match is replayed."""
    with _lock:
        if stored.files in _named:
            return _named[stored.files]
        archive = archives.path(stored).absolute()
        if not (re.fullmatch("[0-9a-f]{32}", stored.files) and archive.is_file()):
            raise ArenaError(f"These results do not include the game {stored.name}.\n{_OR_TRUST}")
        if archive not in _strangers:
            package = read_game(archive, stored.files, stored.name)
            checked = partial(_checked_copy, archive, stored)
            pool = ProgramPool(package, checked, _FOR_STRANGERS, _BUDGET)
            _strangers[archive] = make_game(package, pool)
        return _strangers[archive]


def add_stored_game(archives: ArchiveStore, stored: GameFiles) -> None:
    """Lets the catalog find a stored game, unless the user has named a folder with its id."""
    if all(game.id != stored.name for game in list(_named.values())):
        catalog.add_game(stored_game(archives, stored))


def hand_over() -> Callable[[], None]:
    """A call that can be pickled. It gives a child process the programs in our catalog."""
    games = [game for game in catalog.added_games() if isinstance(game, ProgramGame)]
    facts = [
        (pool.archive(), GameFiles(game.id, game.files, not _is_strangers(game)), pool.hosting)
        for game, pool in zip(games, map(pool_of, games), strict=True)
    ]
    return partial(_take_over, facts)


def close_games() -> None:
    """Ends the processes of all games, and trusts none until its folder is named again."""
    with _lock:
        for games in (_named, _strangers):
            while games:
                pool_of(games.popitem()[1]).close()
        catalog.forget_added_games()
        _sandbox_problem.cache_clear()


def _trusted(hosting: HostingSettings, manifest: GameManifest) -> HostingSettings:
    """For the user's own game. It keeps the sandbox, but not the limits that are meant for bots."""
    kept = ("sandbox", "python", "read_only", "hidden", "fetch_variables", "cgroups", "cache")
    # If it fetches nothing, its build in the sandbox also serves for the stored copy.
    fetch = True if manifest.fetch or manifest.requirements else None
    values = {name: getattr(hosting, name) for name in kept}
    return _DEFAULT_HOSTING.model_copy(update=values | {"fetch": fetch, "memory": NO_LIMIT})


def pool_of(game: ProgramGame) -> ProgramPool:
    assert isinstance(game.processes, ProgramPool)
    return game.processes


def prepare(game: Game) -> None:
    """Builds a game that is a program. Raises ArenaError, with the fix, if it can't run here."""
    if not isinstance(game, ProgramGame):
        return
    pool = pool_of(game)
    if _is_strangers(game) and (problem := _sandbox_problem()):
        raise ArenaError(
            f"The game {game.id} came with the results, so it may run only in the sandbox. "
            f"{problem}\n{_OR_TRUST}"
        )
    pool.open()


def worker_game(
    fetch: Callable[[], Path],
    stored: GameFiles,
    hosting: HostingSettings,
    budget: int,
    environment: Mapping[str, str] | None,
) -> ProgramGame:
    """A worker's own copy of the game of its run. `fetch` is asked if this process lacks it."""
    archives = _own_archives()
    if not archives.path(stored).exists():
        archives.copy_file(fetch(), stored)
    package = read_game(archives.path(stored), stored.files, stored.name)
    path = partial(archives.path, stored)
    hosting = _trusted(hosting, package.manifest) if stored.is_trusted else _FOR_STRANGERS
    pool = ProgramPool(package, path, hosting, budget, environment=environment)
    return make_game(package, pool)


def make_game(package: GamePackage, pool: ProgramPool) -> ProgramGame:
    manifest, (least, most) = package.manifest, package.manifest.seats
    sides = tuple(islice(cycle(manifest.sides or [f"seat {n}" for n in range(most)]), most))
    roles = tuple(islice(cycle(manifest.roles or sides), most))
    return ProgramGame(
        id=manifest.id,
        title=manifest.title or manifest.id,
        summary=manifest.summary,
        rules_version=int(package.files[:7], 16) + 1,
        seats=range(least, most + 1),
        default_seats=least,
        roles=tuple(dict.fromkeys(roles)),
        sides=tuple(dict.fromkeys(sides)),
        state=ProgramState,
        types=Program,
        options=tuple(Option(name, value, "") for name, value in manifest.settings.items()),
        slots=partial(_slots, sides),
        scoring=None if manifest.lowest_score is None else Scoring(manifest.lowest_score),
        narrator=ProgramNarrator(),
        picture=_picture_file(package),
        takes_maps=True,
        has_secrets=True,
        processes=pool,
        files=package.files,
        rules=package.rules,
        role_of_seat=roles,
        side_of_seat=sides,
        usual_options=manifest.options,
        answer_end=manifest.answer_end,
        seed_bits=manifest.seed_bits,
        max_steps=manifest.max_steps,
    )


def _add_named(package: GamePackage, archive: Path, hosting: HostingSettings, source: str) -> None:
    with _lock:
        game = _named.get(package.files)
        if game is None or pool_of(game).hosting != hosting:
            pool = ProgramPool(package, lambda: archive, hosting, _BUDGET, source=source)
            game = _named[package.files] = make_game(package, pool)
        catalog.add_game(game)


def _take_over(games: Sequence[tuple[Path, GameFiles, HostingSettings]]) -> None:
    for archive, stored, hosting in games:
        if stored.is_trusted:
            _add_named(read_game(archive, stored.files, stored.name), archive, hosting, stored.name)
        else:
            add_stored_game(ArchiveStore(archive.parent), stored)


def _is_strangers(game: ProgramGame) -> bool:
    return pool_of(game).hosting is _FOR_STRANGERS


def _picture_file(package: GamePackage) -> Path | None:
    if not package.picture:
        return None
    with tempfile.NamedTemporaryFile(dir=_own_folder().name, delete=False) as file:
        file.write(package.picture)
    return Path(file.name)


def _slots(sides: Sequence[str], seats: int) -> list[list[int]]:
    names = dict.fromkeys(sides[:seats])
    return [[seat for seat in range(seats) if sides[seat] == name] for name in names]


def _checked_copy(archive: Path, stored: GameFiles) -> Path:
    """Builds are found by their hash, so other files must never be built under it."""
    with tempfile.TemporaryDirectory(prefix="arena-game-") as folder:
        unpack(archive, Path(folder))
        if pack_game(Path(folder), _own_archives()).files != stored.files:
            raise ArenaError(f'"{archive}" has been changed. Restore it from a copy.')
    return _own_archives().path(stored)


@cache
def _sandbox_problem() -> str:
    try:
        check_sandbox(_FOR_STRANGERS)
    except ArenaError as error:
        return str(error)
    return ""


def _own_archives() -> ArchiveStore:
    return ArchiveStore(Path(_own_folder().name))


@cache
def _own_folder() -> tempfile.TemporaryDirectory[str]:
    """It is removed when this process exits."""
    return tempfile.TemporaryDirectory(prefix="arena-games-")
