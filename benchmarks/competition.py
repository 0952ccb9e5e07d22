"""A competition under load: 50 remote bots play while 20 teams submit at once.

Usage: python -m benchmarks.competition [--quick] [--game BOARD]

It runs `arena serve` on loopback with the sandbox on, and a full run exits with 1 if it misses a
target.
"""

import argparse
import asyncio
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import grpc
import numpy as np
from tabulate import tabulate

from arena.competition.registry.records import REMOTE
from arena.competition.registry.registry import Registry
from arena.config.address import Address
from arena.report.queries.verify import verify_matches
from arena.store.reader import read
from benchmarks.service import (
    BOARD,
    DIRECT,
    Service,
    bearer,
    matches_by_bot,
    play_remotely,
    serving,
    upload_request,
)
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1.competition_pb2_grpc import CompetitionStub

REMOTE_BOTS, TEAMS = 50, 20
MATCHES, QUICK_MATCHES = 100_000, 2_000
LATENCY_TARGET = 0.2
FLAT = 1.1
"""The most that the service's memory may grow by, from the second quarter to the last."""


@dataclass
class Watch:
    latencies: list[float] = field(default_factory=list)
    memory: list[tuple[int, float, float]] = field(default_factory=list)
    """Matches so far, with the MiB of the service's process and of it with Ray's."""
    rated_after: dict[str, float] = field(default_factory=dict)


def play_remote_bots(address: Address, tokens: Sequence[str]) -> list[int]:
    """Returns how many matches each bot saw end before the service stopped."""

    async def play_all() -> list[int]:
        return await asyncio.gather(*(play_remotely(address, token) for token in tokens))

    return asyncio.run(play_all())


def submit(address: Address, token: str) -> bool:
    request = upload_request(f"pass  # {token}")  # Each team's files differ, so each is built.
    with grpc.insecure_channel(str(address), DIRECT) as channel:
        *_, last = CompetitionStub(channel).Submit(iter([request]), metadata=bearer(token))
    return last.verdict.passed


def watch(service: Service, teams: set[str], matches: int) -> Watch:
    """Asks for the leaderboard ten times a second, until it has the matches and every team."""
    seen, began, played, measure_at = Watch(), time.monotonic(), 0, 0.0
    with grpc.insecure_channel(str(service.address), DIRECT) as channel:
        while played < matches or (teams - seen.rated_after.keys() and played < 10 * matches):
            asked = time.monotonic()
            (board,) = CompetitionStub(channel).GetLeaderboard(pb.GetLeaderboardRequest()).boards
            seen.latencies.append(time.monotonic() - asked)
            played = board.matches
            for row in board.rows:
                if row.bot in teams and row.HasField("elo"):
                    seen.rated_after.setdefault(row.bot, asked - began)
            if asked > measure_at or played >= matches:
                measure_at = asked + 5
                seen.memory.append((played, *service.memory()))
                print(f"\r{played:,} matches", end="", file=sys.stderr, flush=True)
            time.sleep(0.1)
    print(file=sys.stderr)
    return seen


def stored(folder: Path, remote: Sequence[str]) -> tuple[list[int], int, int, int]:
    """Counts each remote bot's matches, all matches, faults, and matches that don't verify."""
    with read(folder) as store:
        counts = matches_by_bot(store)
        wrong = sum(problem is not None for _, problem in verify_matches(store))
        remote_counts = [counts[name + REMOTE] for name in remote]
        return remote_counts, store.count_all(), len(list(store.faults())), wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help=f"stop at {QUICK_MATCHES:,} matches")
    parser.add_argument("--game", default=BOARD, metavar="BOARD")
    arguments = parser.parse_args()
    remote = [f"far {number}" for number in range(REMOTE_BOTS)]
    teams = [f"team {number}" for number in range(TEAMS)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        # The remote bots have a process of their own, so that they don't slow the stopwatch.
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other,
        ThreadPoolExecutor(TEAMS) as uploaders,
    ):
        results = Path(scratch, "results")
        tokens = Registry(results, create=True).add_teams([*remote, *teams])
        with serving(Path(scratch), arguments.game) as service:
            address = service.address
            playing = other.submit(play_remote_bots, address, [tokens[name] for name in remote])
            while not playing.done() and _count_remote(results) < REMOTE_BOTS:
                time.sleep(0.2)
            began = time.monotonic()
            verdicts = uploaders.map(submit, [address] * TEAMS, [tokens[name] for name in teams])
            seen = watch(service, set(teams), QUICK_MATCHES if arguments.quick else MATCHES)
            seconds, qualified = time.monotonic() - began, sum(verdicts)
        ended = playing.result()
        saved, matches, faults, wrong = stored(results, remote)

    median, p95, slowest = np.percentile(seen.latencies, [50, 95, 100])
    lost = sum(abs(saw - has) for saw, has in zip(ended, saved, strict=True))
    quarters = [
        max((row for row in seen.memory if row[0] <= matches * n / 4), default=seen.memory[0])
        for n in (1, 2, 3, 4)
    ]
    growth = quarters[3][1] / quarters[1][1]
    figures: list[tuple[str, str, bool | None]] = [
        ("matches", f"{matches:,} of {arguments.game} in {seconds:.0f} s", None),
        (
            "of remote bots",
            f"{sum(saved):,}, and {min(saved)} for the one with fewest",
            min(saved) > 0,
        ),
        ("submissions qualified", f"{qualified} of {TEAMS}", qualified == TEAMS),
        ("last team rated after", f"{max(seen.rated_after.values(), default=0):.0f} s", None),
        ("results lost or wrong", str(lost + wrong), not lost + wrong),
        ("bots blamed", str(faults), not faults),
        ("leaderboard, median", f"{median * 1000:.1f} ms of {len(seen.latencies):,} calls", None),
        ("leaderboard, 95th percentile", f"{p95 * 1000:.1f} ms", p95 < LATENCY_TARGET),
        ("leaderboard, slowest", f"{slowest * 1000:.0f} ms", None),
        # A quick run is over before the processes have warmed up.
        (
            "growth over the last half",
            f"{growth - 1:.1%}",
            None if arguments.quick else growth < FLAT,
        ),
    ]
    words = {None: "", True: "met", False: "MISSED"}
    print(tabulate([(what, figure, words[met]) for what, figure, met in figures]), end="\n\n")
    print(tabulate(quarters, ["matches", "service, MiB", "with Ray, MiB"], floatfmt=".0f"))
    # A quick run only shows that the benchmark works, on however busy a machine.
    return int(not arguments.quick and any(met is not None and not met for *_, met in figures))


def _count_remote(folder: Path) -> int:
    with read(folder) as store:
        return sum(version.remote for version in store.versions().values())


if __name__ == "__main__":
    sys.exit(main())
