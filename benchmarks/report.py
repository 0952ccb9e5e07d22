"""The time and memory of `arena report` and `arena leaderboard` on a million made-up matches."""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tabulate import tabulate

from arena.config.layout import SITE
from arena.config.settings import RunSettings
from arena.lineups import Lineup, MatchId, make_secret
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from arena.report.site.results_site import Site
from arena.schedules.round_robin import RoundRobin
from arena.store.reader import read
from arena.store.records import NO_SCORE, SEAT_FIELDS, BoardInfo, MatchRow
from arena.store.settings import save_or_check_settings
from arena.store.writer import ResultsWriter, write
from engine import replay
from engine.catalog import find_game, game_ids, parse_board
from engine.chance import Chance
from engine.game import Board
from engine.match import Match, play_randomly
from leaderboards.rating.scale import ELO
from leaderboards.site import paths

SEED = "benchmark"
FAULT_RATE = 0.001
EXAMPLES = 50


def random_match(board: Board, deal: bytes) -> Match:
    return play_randomly(Match(board, deal), Chance(deal))


class ResultMaker:
    """Makes up results in the shape of real ones, in which stronger bots win more often."""

    def __init__(self, board: Board, bots: Sequence[BotVersion]) -> None:
        facts = BoardInfo.of(board)
        self._rng = np.random.default_rng(0)
        self._strength = {bot.key: self._rng.normal(0, 200 / ELO) for bot in bots}
        self._slot = np.empty(board.seats, np.int64)
        for number, slot in enumerate(board.slots):
            self._slot[list(slot)] = number
        self._examples = np.zeros((EXAMPLES, board.seats), list(SEAT_FIELDS))
        self._choices = []
        for number, seats in enumerate(self._examples):
            match = random_match(board, make_secret(str(number)))
            assert match.state.outcome is not None
            roles = map(match.state.role, range(board.seats))
            seats["role"] = list(map(facts.roles.index, roles))
            seats["side"] = list(map(facts.sides.index, match.state.outcome.sides))
            self._choices.append(replay.pack(match.choices))
        self._examples["score"], self._examples["decisions"] = NO_SCORE, 20

    def rows(self, lineup: Lineup, groups: int, rotation: int) -> list[MatchRow]:
        rng, example = self._rng, self._rng.integers(EXAMPLES, size=groups)
        seats = self._examples[example]
        seats["member"] = (self._slot + rotation) % len(lineup.members)
        strength = np.array([self._strength[key] for key in lineup.members])[seats["member"]]
        together = seats["side"][:, :, None] == seats["side"][:, None, :]
        form = (together * strength[:, None, :]).sum(axis=2) / together.sum(axis=2)
        form += np.take_along_axis(rng.gumbel(size=form.shape), together.argmax(axis=2), axis=1)
        seats["rank"] = 1 + (form < form.max(axis=1, keepdims=True))
        seats["fault"] = (seats["rank"] > 1) & (rng.random(form.shape) < FAULT_RATE)
        seats["thinking"] = rng.exponential(0.05, form.shape)
        seats["slowest"] = seats["thinking"] / 5
        return [
            (lineup.id, rotation, counter, 20, row.tobytes(), self._choices[example[counter]], None)
            for counter, row in enumerate(seats)
        ]


def fill(store: ResultsWriter, board: Board, bots: int, matches: int) -> None:
    names = [f"bot-{number:03}" for number in range(bots)]
    field = [BotVersion(name, Manifest(name=name, run=("true",)), name) for name in names]
    save_or_check_settings(store, RunSettings(seed=SEED), [board])
    store.register_versions(field, None)
    add_results(store, board, field, matches)
    play_the_sample(store, board)


def add_results(
    store: ResultsWriter, board: Board, field: Sequence[BotVersion], matches: int
) -> None:
    maker = ResultMaker(board, field)
    groups = RoundRobin(board, [bot.key for bot in field], matches).next_groups(store)
    assert groups is not None
    quota: Counter[Lineup] = Counter()
    for block in groups.blocks:
        for lineup, counters in block.deals:
            quota[lineup] += len(counters)
    rows = (
        row
        for lineup in sorted(quota, key=lambda lineup: lineup.id)
        for rotation in range(lineup.rotations)
        for row in maker.rows(lineup, quota[lineup], rotation)
    )
    store.add_matches(quota, rows, [])


def make_store(folder: Path, board: str, bots: int, matches: int) -> None:
    with write(folder) as store:
        fill(store, parse_board(board), bots, matches)


def play_the_sample(store: ResultsWriter, board: Board) -> None:
    """Gives real moves to the matches that the report replays, which their results alone decide."""
    with store.sql:
        for id in filter(None, map(paths.match_id, Site(store).paths())):
            stored = store.match(MatchId.parse(id))
            match = random_match(board, store.replay(stored).deal)
            store.sql.execute(
                "UPDATE matches SET choices = ? WHERE lineup = ? AND counter = ? AND rotation = ?",
                [replay.pack(match.choices), *stored.id],
            )


def measure(*arguments: object) -> list[str]:
    """Wall time, CPU time, which a busy machine affects less, and peak resident memory."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"arena {arguments[0]} failed.")
    wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [f"{wall:.1f}", f"{cpu:.1f}", f"{peak / 1e6:.0f}"]


def measure_served(folder: Path) -> dict[str, list[str]]:
    """The wall and CPU time of a served site's pages about one bot, once the board is rated."""
    losses = {"opponent": "bot-002", "result": "loss"}
    figures = {}
    with read(folder) as store:
        site = Site(store, served=True)
        site.page(paths.bot("bot-000"))
        for label, path, query in (
            ("a bot's page, served", paths.bot("bot-001"), {}),
            ("its matches, filtered", paths.bot_matches("bot-001"), losses),
        ):
            wall, cpu = time.perf_counter(), time.process_time()
            if site.page(path, query) is None:
                sys.exit(f"There is no page {path}.")
            spent = time.perf_counter() - wall, time.process_time() - cpu
            figures[label] = [f"{seconds:.2f}" for seconds in spent]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    bots, matches = (8, 2000) if parser.parse_args().quick else (100, 1_000_000)
    games = sorted(game_ids(outside=False), key=lambda game: find_game(game).default_seats)
    rows = []
    for board in map(parse_board, (games[0], games[-1])):
        with TemporaryDirectory() as folder:
            os.environ["ARENA_CACHE"] = str(Path(folder, "cache-while-filling"))
            # A child's peak counts what its parent held at the fork, so this process stays small.
            with ProcessPoolExecutor(1) as filler:
                filler.submit(make_store, Path(folder), board.name, bots, matches).result()
            case = [board.name, str(board.seats), str(bots), f"{matches:,}"]
            os.environ["ARENA_CACHE"] = str(Path(folder, "cache"))  # It starts empty.
            for label in ("leaderboard, first time", "leaderboard, again"):
                rows.append([*case, label, *measure("leaderboard", folder), ""])
            figures = measure("report", folder)
            size = sum(path.stat().st_size for path in Path(folder, SITE).rglob("*"))
            rows.append([*case, "report", *figures, f"{size / 1e6:.1f}"])
            with ProcessPoolExecutor(1) as server:
                served = server.submit(measure_served, Path(folder)).result()
            rows += [[*case, label, *times, "", ""] for label, times in served.items()]
    headers = ["board", "seats", "bots", "matches", "command", "wall s", "CPU s", "peak MB"]
    print(tabulate(rows, [*headers, "site MB"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
