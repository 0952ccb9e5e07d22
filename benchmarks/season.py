"""A large competition late in its season: 1,000 teams, 10 finished rounds, and a flood of requests.

Usage: python -m benchmarks.season [--quick] [--keep FOLDER]

The finished rounds are made up. Then it starts `arena serve`, whose ladder plays real bots, and
times the front page and the teams' pages. A full run exits with 1 if it misses a target.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from threading import Event
from unittest.mock import patch

import numpy as np
import requests
from tabulate import tabulate

from arena.competition.finals import publish
from arena.competition.finals.folders import attempt_folder
from arena.competition.organiser import Organiser
from arena.competition.registry import finals, submissions
from arena.competition.registry.records import Attempt, FinalKind, SubmissionState
from arena.competition.registry.registry import Registry
from arena.competition.rules.finals import final_terms
from arena.competition.rules.rounds import Round
from arena.config.layout import ARCHIVES
from arena.packages.archive import ArchiveStore
from arena.store.reader import ResultsReader
from arena.store.settings import save_or_check_settings
from arena.store.writer import write
from benchmarks.report import add_results
from benchmarks.service import BOT, MANIFEST, serving
from benchmarks.web import BOARD, TARGET, signed_in
from leaderboards.site import paths

FRONT_PAGE_TARGET = 10.0
"""The most seconds from the start of the command to the front page."""
_FIRST_DEADLINE = datetime(2020, 1, 1, tzinfo=UTC)
_MATCHES_IN_A_FINAL = 20
"""For each team. Only their stored points are read, so more would only slow the set-up."""
_READERS, _PAUSE = 5, 0.5
_FLOOD_RATE, _FLOOD_PATIENCE = 20, 0.5


@dataclass(frozen=True)
class Season:
    teams: int
    rounds: int
    """Those that are finished. One more is being played."""
    matches: int
    """For each team on the current ladder."""
    seconds: float
    """For each of the two measurements of the teams' pages."""

    @property
    def settings(self) -> str:
        deadlines = [_FIRST_DEADLINE + timedelta(weeks=week) for week in range(self.rounds)]
        deadlines.append(_FIRST_DEADLINE.replace(year=2999))
        tables = (
            f'[[rounds]]\nname = "Week {number}"\ndeadline = {deadline.isoformat()}\n'
            for number, deadline in enumerate(deadlines, 1)
        )
        return "".join(["workers = 1\n", *tables])


FULL, QUICK = Season(1000, 10, 100, 15), Season(3, 1, 10, 0.5)


def make_up(folder: Path, season: Season) -> None:
    with serving(folder, BOARD, season.settings):
        pass  # It has set up the rounds.
    registry = Registry(folder / "results")
    registry.add_teams([f"team {number}" for number in range(season.teams)])
    organiser = Organiser(registry)
    for round in organiser.ledger().rounds:
        _submit_for_all(registry, round)
        ledger = organiser.ledger()
        results, attempt = round.folder, None
        if round.is_over(ledger.now):
            terms, entries = final_terms(round), ledger.entries(round)
            wanted = Attempt(round=round.number, kind=FinalKind.REAL, terms=terms, entries=entries)
            attempt = finals.begin(registry, wanted)
            results = attempt_folder(round, attempt)
        with write(results) as store:
            field = list(ledger.entrants(round).values())
            save_or_check_settings(store, round.config, round.config.boards)
            store.register_versions(field, ArchiveStore(registry.folder / ARCHIVES))
            each = _MATCHES_IN_A_FINAL if attempt else season.matches
            add_results(store, round.config.boards[0], field, each * season.teams // 2)
        if attempt:
            finals.finish(registry, attempt)
    # The service never reads a final's own site, and writing ten of them would take minutes.
    with patch.object(publish, "write_site", _write_empty_site):
        organiser.publish()


def _write_empty_site(results: ResultsReader, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / paths.INDEX).touch()


def _submit_for_all(registry: Registry, round: Round) -> None:
    files = {"bot.toml": MANIFEST.encode(), "bot.py": BOT.format(f"# {round.name}").encode()}
    bot = ArchiveStore(registry.folder / ARCHIVES).add_files(files)
    received = (_FIRST_DEADLINE + timedelta(weeks=round.number - 1, hours=-1)).timestamp()
    with registry.transaction():
        for team in registry.teams():
            sent = submissions.add(
                registry, replace(bot, name=team.name), "", received, round.number
            )
            passed = replace(sent, state=SubmissionState.QUALIFIED, terms=round.terms)
            submissions.record_verdict(registry, passed)


def seconds_for(browser: requests.Session, address: str) -> float:
    asked = time.monotonic()
    browser.get(address, allow_redirects=False).raise_for_status()
    return time.monotonic() - asked


def read_team_page(site: str, token: str, seconds: float) -> list[float]:
    with signed_in(site, token) as browser:
        times, until = list[float](), time.monotonic() + seconds
        while time.monotonic() < until:
            times.append(seconds_for(browser, site + "team"))
            time.sleep(_PAUSE)
    return times


def flood(site: str, is_over: Event) -> None:
    """Asks for pages that no cache has, and leaves if one takes long."""
    pages = f"{paths.board(BOARD)}?x=", f"{paths.bot_matches('team 0')}?page="

    def ask(number: int) -> None:
        with requests.Session() as browser, suppress(requests.RequestException):
            browser.trust_env = False
            browser.get(f"{site}{pages[number % 2]}{number}", timeout=_FLOOD_PATIENCE)

    with ThreadPoolExecutor(_FLOOD_RATE) as threads:
        for number in count():
            if is_over.wait(1 / _FLOOD_RATE):
                return
            threads.submit(ask, number)


def measure(folder: Path, season: Season) -> list[tuple[str, float, float]]:
    """Returns each figure's name, its seconds and its target."""
    registry, is_over = Registry(folder / "results"), Event()
    tokens = [registry.renew(team.name) for team in registry.teams()[:_READERS]]
    began = time.monotonic()
    with (
        serving(folder, BOARD, season.settings) as service,
        ThreadPoolExecutor(_READERS + 1) as threads,
        requests.Session() as visitor,
    ):
        site, visitor.trust_env = f"http://{service.web}/", False
        seconds_for(visitor, site)
        figures = [("the front page, after the start", time.monotonic() - began, FRONT_PAGE_TARGET)]

        def team_pages() -> float:
            times = threads.map(lambda token: read_team_page(site, token, season.seconds), tokens)
            return float(np.percentile(np.concatenate(list(times)), 95))

        figures.append(("a team's page, 95th percentile", team_pages(), TARGET))
        threads.submit(flood, site, is_over)
        try:
            figures.append(("the same in a flood", team_pages(), TARGET))
            figures.append(("the front page in a flood", seconds_for(visitor, site), TARGET))
        finally:
            is_over.set()
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it works")
    parser.add_argument("--keep", type=Path, help="make the season here, or use the one that is")
    arguments = parser.parse_args()
    season = QUICK if arguments.quick else FULL
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        if not (folder / "results").exists():
            folder.mkdir(parents=True, exist_ok=True)
            make_up(folder, season)
        figures = measure(folder, season)
    rows = [
        [name, seconds * 1000, target * 1000, "met" if seconds < target else "MISSED"]
        for name, seconds, target in figures
    ]
    print(f"{season.teams:,} teams and {season.rounds} finished rounds\n")
    print(tabulate(rows, ["", "ms", "target", ""], floatfmt=",.0f"))
    return int(not arguments.quick and any(seconds >= target for _, seconds, target in figures))


if __name__ == "__main__":
    sys.exit(main())
