"""Intervals and duels among deterministic bots with small books, which repeat their games."""

import argparse
import sqlite3
from collections.abc import Collection, Iterable
from itertools import combinations
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from arena.lineups import Lineup
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from arena.schedules.sprt import SprtSchedule
from arena.store.columns import rate_board, read_columns
from arena.store.migrations import RESULTS
from arena.store.records import NO_SCORE, SEAT, BoardInfo
from arena.store.writer import ResultsWriter
from benchmarks.ratings_simulation import ratings, strengths
from engine.catalog import parse_board
from leaderboards.rating.scale import MEAN, expected_score
from leaderboards.rating.sprt import SPRT, Verdict

BOTS, GROUPS = 8, 30
ELO0, ELO1, FAR_BETTER = 0, 20, 200
_MAX_GROUPS = 10_000


class Book(NamedTuple):
    """Each match follows a line at random, and a line always ends alike for the same seating."""

    lines: int
    new_games: float = 0
    """The share of matches that leave the book, and are never played again."""

    def __str__(self) -> str:
        return f"{self.lines:,}" + (f", left in {self.new_games:.0%}" if self.new_games else "")


class Field:
    """Bots of known strength, whose matches go to a real store in memory."""

    def __init__(self, book: Book, elo: Collection[float], seed: int) -> None:
        self.board, self._book, self._random = parse_board("abcs"), book, Random(seed)
        self.store = ResultsWriter(Path(), sqlite3.connect(":memory:"))
        RESULTS.upgrade(self.store.sql, Path())
        self.store.set_settings({"secret": "00"})
        self.store.add_boards([BoardInfo.of(self.board)])
        names = map(str, range(len(elo)))
        bots = [BotVersion(name, Manifest(name=name, run=("bot",)), name, {}) for name in names]
        self.store.register_versions(bots, None)
        self.elo = {bot.key: strength for bot, strength in zip(bots, elo, strict=True)}
        self._first_wins: dict[tuple[Lineup, int, int], bool] = {}

    def play(self, lineup: Lineup, deals: Iterable[int]) -> None:
        rows, random = [], self._random
        for deal in deals:
            for first in (0, 1):
                is_new = random.random() < self._book.new_games
                line = -1 - deal if is_new else random.randrange(self._book.lines)
                lead = self.elo[lineup.members[first]] - self.elo[lineup.members[1 - first]]
                wins = random.random() < expected_score(lead)
                wins = self._first_wins.setdefault((lineup, first, line), wins)
                seats = b"".join(
                    SEAT.pack(first ^ seat, 0, seat, seat == wins, 0, NO_SCORE, 30, 0, 0)
                    for seat in (0, 1)
                )
                rows.append((lineup.id, first, deal, 1, seats, f"{first} {line}".encode(), None))
        self.store.add_matches([lineup], rows, [])


def coverage(book: Book, count: int) -> float:
    """The share of 95% intervals that hold the true strength, after a round robin."""
    rng, held = np.random.default_rng(book.lines), []
    for seed in range(count):
        field = Field(book, truth := strengths(rng, BOTS), seed)
        for pair in combinations(field.elo, 2):
            field.play(Lineup.of(field.board.name, pair), range(GROUPS))
        board = rate_board(field.store, read_columns(field.store, field.board.name))
        _, low, high = ratings(board).T - MEAN
        held.append((low <= truth) & (truth <= high))
    return float(np.mean(held))


def duel(book: Book, lead: float, seed: int) -> SPRT:
    field, test = Field(book, [lead, 0], seed), SPRT(ELO0, ELO1)
    new, old = field.elo
    schedule = SprtSchedule(field.board, new, old, test, _MAX_GROUPS)
    while groups := schedule.next_groups(field.store):
        for batch in groups.blocks:
            for lineup, deals in batch.deals:
                field.play(lineup, deals)
    return test


def _duels(book: Book, count: int) -> list[str]:
    equal, better, far = (
        [duel(book, lead, 3 * n + kind) for n in range(count)]
        for kind, lead in enumerate((ELO0, ELO1, FAR_BETTER))
    )
    shares = (
        [test.verdict is Verdict.ELO1 for test in equal],
        [test.verdict is Verdict.ELO0 for test in better],
        [test.verdict is None for test in equal + better],
        [test.verdict is Verdict.ELO1 for test in far],
    )
    matches = 2 * np.mean([test.groups for test in equal + better])
    return [*(f"{np.mean(share):.1%}" for share in shares), f"{matches:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    tournaments, duels = (1, 1) if parser.parse_args().quick else (200, 100)
    books = Book(1), Book(3), Book(10), Book(3, 0.5), Book(3, 0.9)
    rows = [[str(book), f"{coverage(book, tournaments):.1%}"] for book in books]
    print(tabulate(rows, ["lines", "coverage"], "github"), end="\n\n", flush=True)
    books = Book(1), Book(3), Book(30), Book(3, 0.5), Book(300)
    headings = "lines", "false pass", "false fail", "undecided", f"passes at +{FAR_BETTER}"
    rows = [[str(book), *_duels(book, duels)] for book in books]
    print(tabulate(rows, [*headings, "mean matches"], "github"))


if __name__ == "__main__":
    main()
