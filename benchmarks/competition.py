"""A competition under load: 50 remote bots play while 20 teams submit at once.

Usage: python -m benchmarks.competition [--quick] [--game BOARD]

It runs `arena serve` on loopback with the sandbox on, and a full run exits with 1 if it misses a
target.
"""

import argparse
import asyncio
import io
import multiprocessing
import random
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import grpc
import numpy as np
import psutil
from tabulate import tabulate

from arena.competition.registry import REMOTE, Registry
from arena.report.verify import verify_matches
from arena.store.reader import read
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1.competition_pb2_grpc import CompetitionStub
from copsarena.v1.referee_pb2 import Answer, Answers, BotMessage, Decision, Hello
from copsarena.v1.referee_pb2_grpc import RefereeStub

REMOTE_BOTS, TEAMS = 50, 20
BOARD = "higgins:max_rounds=3"
"""Its matches are short, so that a full run takes minutes."""
MATCHES, QUICK_MATCHES = 100_000, 2_000
LATENCY_TARGET = 0.2
FLAT = 1.1
"""The most that the service's memory may grow by, from the second quarter to the last."""

_DIRECT = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
_MIB = 1 << 20
_BOT = """\
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        return turn.random_answer()

Mine.run()
"""


@dataclass
class Watch:
    latencies: list[float] = field(default_factory=list)
    memory: list[tuple[int, float, float]] = field(default_factory=list)
    """Matches so far, with the MiB of the service's process and of it with Ray's."""
    rated_after: dict[str, float] = field(default_factory=dict)


@contextmanager
def serving(folder: Path, board: str) -> Iterator[tuple[str, psutil.Process]]:
    file, log = folder / "cup.toml", folder / "log"
    file.write_text(
        f'games = ["{board}"]\nout = "results"\nlisten = "127.0.0.1:0"\ndrain_time = 300\n'
        "ladder = { cap = 1_000_000, precision = 0.1 }\n"
    )
    with log.open("w") as output:
        service = subprocess.Popen([sys.executable, "-m", "arena", "serve", file], stderr=output)
    try:
        while not (found := re.search(r"Listening on (\S+)", log.read_text())):
            if service.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield found[1], psutil.Process(service.pid)
    finally:
        service.terminate()
        if service.wait():
            sys.exit(log.read_text())


def _bearer(token: str) -> tuple[tuple[str, str]]:
    return (("authorization", f"Bearer {token}"),)


def _at_random(decision: Decision) -> Answer:
    limits = decision.limits or [1] * len(decision.options)
    choices = random.sample(range(len(limits)), decision.picks, counts=limits)
    return Answer(id=decision.id, choices=choices)


async def _play(address: str, token: str) -> int:
    ended = 0
    async with grpc.aio.insecure_channel(address, _DIRECT) as channel:
        call = RefereeStub(channel).Play(metadata=_bearer(token))
        await call.write(BotMessage(hello=Hello()))
        with suppress(grpc.RpcError):  # The service says that it is stopping.
            async for message in call:
                ended += len(message.ended)
                if answers := list(map(_at_random, message.decisions)):
                    await call.write(BotMessage(answers=Answers(answers=answers)))
    return ended


def play_remotely(address: str, tokens: Sequence[str]) -> list[int]:
    """How many matches each bot saw end, by the time that the service stopped."""

    async def play_all() -> list[int]:
        return await asyncio.gather(*(_play(address, token) for token in tokens))

    return asyncio.run(play_all())


def submit(address: str, token: str) -> bool:
    packed = io.BytesIO()
    # No two teams have the same files, so that each is built.
    files = {"bot.toml": 'name = "mine"\nrun = ["python", "bot.py"]', "bot.py": f"{_BOT}# {token}"}
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    request = pb.SubmitRequest(size=packed.tell(), chunk=packed.getvalue())
    with grpc.insecure_channel(address, _DIRECT) as channel:
        *_, last = CompetitionStub(channel).Submit(iter([request]), metadata=_bearer(token))
    return last.verdict.passed


def _memory(service: psutil.Process) -> tuple[float, float]:
    whole = 0
    for process in [service, *service.children(recursive=True)]:
        with suppress(psutil.Error):
            whole += process.memory_full_info().pss
    return service.memory_info().rss / _MIB, whole / _MIB


def watch(address: str, service: psutil.Process, teams: set[str], matches: int) -> Watch:
    """Asks for the leaderboard ten times a second, until it has the matches and every team."""
    seen, began, played, measure_at = Watch(), time.monotonic(), 0, 0.0
    with grpc.insecure_channel(address, _DIRECT) as channel:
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
                seen.memory.append((played, *_memory(service)))
                print(f"\r{played:,} matches", end="", file=sys.stderr, flush=True)
            time.sleep(0.1)
    print(file=sys.stderr)
    return seen


def stored(folder: Path, remote: Sequence[str]) -> tuple[list[int], int, int, int]:
    """Each remote bot's matches; and in all, the matches, faults and those that don't verify."""
    with read(folder) as store:
        counts = dict.fromkeys((name + REMOTE for name in remote), 0)
        for lineup in store.lineups():
            for match in (match for group in store.groups(lineup) for match in group):
                for seat in match.seats:
                    # A bot never hears of a match in which it had nothing to decide.
                    if seat.bot in counts and seat.decisions:
                        counts[seat.bot] += 1
        wrong = sum(problem is not None for _, problem in verify_matches(store))
        return list(counts.values()), store.count_all(), len(list(store.faults())), wrong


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
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as afar,
        ThreadPoolExecutor(TEAMS) as uploaders,
    ):
        results = Path(scratch, "results")
        tokens = Registry(results, create=True).add_teams([*remote, *teams])
        with serving(Path(scratch), arguments.game) as (address, service):
            playing = afar.submit(play_remotely, address, [tokens[name] for name in remote])
            while not playing.done() and _count_remote(results) < REMOTE_BOTS:
                time.sleep(0.2)
            began = time.monotonic()
            verdicts = uploaders.map(submit, [address] * TEAMS, [tokens[name] for name in teams])
            seen = watch(
                address, service, set(teams), QUICK_MATCHES if arguments.quick else MATCHES
            )
            seconds, qualified = time.monotonic() - began, sum(verdicts)
        ended = playing.result()
        kept, matches, faults, wrong = stored(results, remote)

    median, p95, slowest = np.percentile(seen.latencies, [50, 95, 100])
    lost = sum(abs(saw - has) for saw, has in zip(ended, kept, strict=True))
    quarters = [
        max((row for row in seen.memory if row[0] <= matches * n / 4), default=seen.memory[0])
        for n in (1, 2, 3, 4)
    ]
    growth = quarters[3][1] / quarters[1][1]
    figures: list[tuple[str, str, bool | None]] = [
        ("matches", f"{matches:,} of {arguments.game} in {seconds:.0f} s", None),
        (
            "of remote bots",
            f"{sum(kept):,}, and {min(kept)} for the one with fewest",
            min(kept) > 0,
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
        return sum(each.remote for each in store.versions().values())


if __name__ == "__main__":
    sys.exit(main())
