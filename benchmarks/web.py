"""A competition's web site under load: 50 readers browse while the ladder plays 150 teams.

Usage: python -m benchmarks.web [--quick] [--pause SECONDS]

It runs `arena serve` on loopback with the sandbox on. Each reader is signed in, and opens one page
after another by following links. A full run exits with 1 if it misses the target.
"""

import argparse
import html
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from urllib.parse import urljoin

import numpy as np
import requests
from tabulate import tabulate

from arena.competition.registry.registry import Registry
from arena.store.reader import read
from benchmarks.competition import submit
from benchmarks.service import serving

BOARD = "higgins"
TARGET = 0.3
"""The most seconds that a page may take, at the 95th percentile."""
_KINDS = {
    "a bot's matches": r"bots/[^/]*\.matches\.html.*",
    "a bot": r"bots/[^/]*\.html",
    "a board": r"boards/[^/]*\.html",
    "a replay": r"matches/[^/]*\.html",
    "the rules": r"games/[^/]*",
    "the team's page": "team",
    "the front page": r"index\.html",
}


@dataclass(frozen=True)
class Load:
    teams: int
    readers: int
    matches: int
    """The readers arrive when the ladder has this many."""
    seconds: float


FULL, QUICK = Load(150, 50, 30_000, 120), Load(2, 5, 20, 2)


@dataclass(frozen=True)
class Visit:
    kind: str
    seconds: float
    is_ok: bool


def signed_in(site: str, token: str) -> requests.Session:
    browser = requests.Session()
    browser.trust_env = False
    csrf = re.findall(r'name="csrf" value="(\w+)"', browser.get(site + "sign-in").text)[0]
    form = {"csrf": csrf, "token": token}
    browser.post(site + "sign-in", form, allow_redirects=False).raise_for_status()
    return browser


def browse(site: str, seconds: float, pause: float, number: int, token: str) -> list[Visit]:
    """Chooses a kind of page among those that the last page links to, and then one of that kind."""
    chance, visits = random.Random(number), []
    with signed_in(site, token) as browser:
        kind, address, until = "the front page", site + "index.html", time.monotonic() + seconds
        while time.monotonic() < until:
            time.sleep(chance.uniform(0, 2 * pause))
            asked = time.monotonic()
            page = browser.get(address, allow_redirects=False)
            visits.append(Visit(kind, time.monotonic() - asked, page.status_code == 200))
            # Looking at every link of a large page would slow the other readers' stopwatches.
            found = re.findall(r'<a [^>]*?href="([^"#]+)"', page.text)
            links = defaultdict(list)
            for link in {*found[:10], *chance.sample(found, min(len(found), 40))}:
                target = urljoin(address, html.unescape(link))
                links[next(_kinds_of(target.removeprefix(site)), None)].append(target)
            kind = chance.choice(sorted(filter(None, links)))
            address = chance.choice(sorted(links[kind]))
    return visits


def _kinds_of(path: str) -> Iterator[str]:
    return (kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, path))


def _matches(folder: Path) -> int:
    with read(folder) as store:
        return store.count_all()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it works")
    parser.add_argument("--pause", type=float, help="a reader's mean seconds on a page (2)")
    arguments = parser.parse_args()
    load, pause = (QUICK, 0.1) if arguments.quick else (FULL, 2.0)
    pause = pause if arguments.pause is None else arguments.pause
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(load.readers) as threads:
        results = Path(scratch, "results")
        names = [f"team {number}" for number in range(load.teams)]
        tokens = list(Registry(results, create=True).add_teams(names).values())
        with serving(Path(scratch), BOARD, "workers = 1" * arguments.quick) as service:
            qualified = sum(threads.map(partial(submit, service.address), tokens))
            while (before := _matches(results)) < load.matches:
                time.sleep(0.2)
            reader = partial(browse, f"http://{service.web}/", load.seconds, pause)
            own_tokens = [tokens[number % load.teams] for number in range(load.readers)]
            visits = list(chain.from_iterable(threads.map(reader, count(), own_tokens)))
            played = _matches(results) - before

    def row(name: str, seconds: list[float]) -> list[object]:
        return [name, len(seconds), *np.percentile(seconds, [50, 95, 100]) * 1000]

    by_kind = {kind: [visit.seconds for visit in visits if visit.kind == kind] for kind in _KINDS}
    by_kind["all"] = [visit.seconds for visit in visits]
    rows = [row(kind, seconds) for kind, seconds in by_kind.items() if seconds]
    print(tabulate(rows, ["page", "visits", "median, ms", "95%, ms", "slowest"], floatfmt=".0f"))
    failed = sum(not visit.is_ok for visit in visits)
    is_met = np.percentile(by_kind["all"], 95) < TARGET and played > 0
    print(
        f"\n{qualified} teams and {load.readers} readers. The ladder had {before:,} matches, and "
        f"played {played:,} more in {load.seconds:g} s. {failed} pages failed.\n"
        f"95% of pages within {TARGET * 1000:.0f} ms: {'met' if is_met else 'MISSED'}"
    )
    # A quick run only shows that the benchmark works, on however busy a machine.
    return int(failed > 0 or qualified < load.teams or not (is_met or arguments.quick))


if __name__ == "__main__":
    sys.exit(main())
