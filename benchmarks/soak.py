"""A competition runs for a long time among hostile teams, while workers and Ray are killed.

Usage: python -m benchmarks.soak [--duration 20m] [--seed N] [--quick]

It runs `arena serve` on loopback with the sandbox on, and kills only that service's own processes.
It checks that nothing is lost, that no honest bot is blamed, and that memory, open files, disk and
the log stay bounded. It exits with status 1 if a check fails.
"""

import argparse
import asyncio
import os
import random
import socket
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from http.client import HTTPConnection
from itertools import count, cycle
from pathlib import Path
from statistics import median

import grpc
import psutil
from tabulate import tabulate

from arena.competition.registry.records import REMOTE, SubmissionState
from arena.competition.registry.registry import Registry
from arena.competition.registry.submissions import of_team
from arena.config.layout import DATABASE
from arena.config.units import parse_duration
from arena.report.queries.verify import verify_matches
from arena.store.reader import read
from arena.worker.process_pool import MAX_PROCESSES
from benchmarks import service as teams
from benchmarks.service import BOARD, DIRECT, MANIFEST, MIB, Service, bearer, upload_request
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1.competition_pb2_grpc import CompetitionStub

HONEST, HOSTILE, FAR = ([f"{kind} {n}" for n in range(6)] for kind in ("honest", "hostile", "far"))
SETTINGS = """
bots = ["random", "greedy"]
workers = 2
hosting = { memory = "256M" }
remote = { allowance = 10 }
allowances = { submissions_an_hour = 10_000 }
"""
MISDEEDS = (
    "os._exit(3)",
    "return 10_000",
    "time.sleep(600)",
    "hoard = b'x' * (1 << 30); time.sleep(600)",
    "print('x' * 10_000_000)",
    "os.fork() or time.sleep(600)",
)
BAD_MANIFESTS = (".".join("a" * 16_000) + " = 1", f"{MANIFEST}max_matches = {'9' * 5000}")
VICTIMS = ("ray::Worker", "raylet/raylet", "ray::Worker", "gcs/gcs_server")
"""A part of the program name of each process that is killed, in turn."""
LIMITS = {
    "memory of the service, MiB": 600,
    "memory of all its processes, MiB": 6000,
    "open files of the service": 1000,
    # Two workers and the service itself have bots. In the sandbox each takes four processes.
    "processes": 3 * 4 * MAX_PROCESSES + 100,
    "disk besides the ladder's database, MiB": 500,
}
MAX_GROWTH = 1.3
"""From the second quarter of the run to the last. A run under 10 minutes is still warming up."""
MAX_BYTES_A_MATCH, MAX_LOG_BYTES_A_MINUTE = 2000, 20_000
RECOVERY_SECONDS = 180

Check = tuple[str, str, bool]


class Soak:
    def __init__(self, folder: Path, service: Service, tokens: dict[str, str], seed: int) -> None:
        self.folder, self.service, self.tokens = folder, service, tokens
        self.random = random.Random(seed)
        self.acknowledged: list[tuple[str, int]] = []
        self.failures: list[str] = []
        """What went wrong for an honest client."""
        self.samples: list[tuple[float, ...]] = []
        """Each has the figures that LIMITS names."""
        self.recoveries: list[float] = []
        self.seen: set[psutil.Process] = set()
        self._flooding = asyncio.Lock()
        """Keeps the silent connections out of the count of open files."""
        self._versions, self._victims = count(), cycle(VICTIMS)

    async def run(self, seconds: float, kills: int) -> None:
        end_at, period = time.monotonic() + seconds, min(10, seconds / 3)

        async def repeat(action: Callable[[], Awaitable[None]], pause: float) -> None:
            while time.monotonic() < end_at or not killing.done():
                try:
                    await action()
                except (grpc.RpcError, OSError) as error:
                    self.failures.append(f"{action.__name__}: {error!r}")
                await asyncio.wait(
                    [killing] if time.monotonic() > end_at else [over], timeout=pause
                )

        async with grpc.aio.insecure_channel(str(self.service.address), DIRECT) as channel:
            self.stub = CompetitionStub(channel)
            over = asyncio.create_task(asyncio.sleep(seconds))
            killing = asyncio.create_task(self.kill_at_random(end_at, kills))
            await asyncio.gather(
                killing,
                repeat(self.submit_honestly, period),
                repeat(self.submit_hostile_bot, period),
                repeat(self.upload_bad_manifest, period),
                repeat(self.read_beside_silent_connections, period),
                repeat(self.measure, period / 2),
            )

    async def submit(self, team: str, statement: str, manifest: str = MANIFEST) -> None:
        request = upload_request(f"{statement}  # Version {next(self._versions)}", manifest)
        async for update in self.stub.Submit(iter([request]), metadata=bearer(self.tokens[team])):
            if update.HasField("received"):
                self.acknowledged.append((team, update.received.number))

    async def submit_honestly(self) -> None:
        await self.submit(self.random.choice(HONEST), "pass")

    async def submit_hostile_bot(self) -> None:
        """The misdeed is rare, so that many of these bots pass their check and reach the ladder."""
        number = sum(team in HOSTILE for team, _ in self.acknowledged) % len(HOSTILE)
        await self.submit(HOSTILE[number], f"if random.random() < 0.005: {MISDEEDS[number]}")

    async def upload_bad_manifest(self) -> None:
        try:
            await self.submit(HOSTILE[-1], "pass", self.random.choice(BAD_MANIFESTS))
            self.failures.append("A bad bot.toml was accepted.")
        except grpc.aio.AioRpcError as error:
            if error.code() is not grpc.StatusCode.INVALID_ARGUMENT:
                raise

    async def read_beside_silent_connections(self) -> None:
        def get_page() -> int:
            with closing(HTTPConnection(*self.service.web, timeout=60)) as connection:
                connection.request("GET", "/")
                return connection.getresponse().status

        async with self._flooding, AsyncExitStack() as silent:
            silent.push_async_callback(asyncio.sleep, 1)  # The service closes its ends meanwhile.
            for address in [self.service.address, self.service.web] * 250:
                silent.enter_context(socket.create_connection(address))
            if (status := await asyncio.to_thread(get_page)) != 200:
                self.failures.append(f"The front page had status {status}.")
            async with grpc.aio.insecure_channel(str(self.service.address), DIRECT) as channel:
                await CompetitionStub(channel).GetLeaderboard(pb.GetLeaderboardRequest())

    async def measure(self) -> None:
        def sample() -> tuple[float, ...]:
            processes = self.service.processes()
            self.seen.update(processes)
            disk = _size(self.folder) - (self.folder / "results" / DATABASE).stat().st_size
            return (
                *self.service.memory(),
                self.service.process.num_fds(),
                len(processes),
                disk / MIB,
            )

        async with self._flooding:
            self.samples.append(await asyncio.to_thread(sample))

    async def kill_at_random(self, end_at: float, kills: int) -> None:
        """After each kill, it waits until the workers play again."""
        for left in range(kills, 0, -1):
            share = max(end_at - time.monotonic(), 0) / (left + 1)
            await asyncio.sleep(self.random.uniform(0.5, 1.5) * share)
            name = next(self._victims)
            wait_until = time.monotonic() + RECOVERY_SECONDS
            while not (victims := list(_named(self.service.process, name))):
                if time.monotonic() > wait_until:
                    self.failures.append(f"The service has no process called {name}.")
                    return
                await asyncio.sleep(0.5)  # Ray is still starting again.
            self.random.choice(victims).kill()
            killed_at = time.monotonic()
            await asyncio.sleep(1)  # Results that were on their way are no sign of recovery.
            before = await asyncio.to_thread(self._workers_matches)
            while await asyncio.to_thread(self._workers_matches) == before:
                if time.monotonic() > killed_at + RECOVERY_SECONDS:
                    self.failures.append(f"The ladder stalled after {name} was killed.")
                    return
                await asyncio.sleep(0.5)
            self.recoveries.append(time.monotonic() - killed_at)
            print(
                f"Killed {name}. Play went on after {self.recoveries[-1]:.0f} s.", file=sys.stderr
            )

    def _workers_matches(self) -> int:
        """Remote bots play in the service's own process, so their matches don't count."""
        with read(self.folder / "results") as store:
            return sum(store.count(lineup) for lineup in store.lineups() if lineup.rotations > 1)

    def checks(self, remote_matches: dict[str, int], seconds: float) -> Iterator[Check]:
        results = self.folder / "results"
        registry = Registry(results)
        states = {
            (team, submission.number): submission.state
            for team in [*HONEST, *HOSTILE]
            for submission in of_team(registry, team)
        }
        with read(results) as store:
            matches, by_bot = store.count_all(), teams.matches_by_bot(store)
            wrong = sum(problem is not None for _, problem in verify_matches(store))
            blamed = [fault.bot for fault in store.faults()]
            blamed += [exclusion.bot for exclusion in store.exclusions()]
        pending = SubmissionState.PENDING
        lost = sum(states.get(key, pending) is pending for key in self.acknowledged)
        yield "submissions lost", f"{lost} of {len(self.acknowledged)}", not lost and bool(states)
        lost = sum(abs(seen - by_bot[team + REMOTE]) for team, seen in remote_matches.items())
        played = sum(remote_matches.values())
        yield "remote bots' matches lost", f"{lost} of {played:,}", not lost and played > 0
        yield "matches that don't verify", f"{wrong} of {matches:,}", not wrong
        failed = [team for (team, _), state in states.items() if state is SubmissionState.FAILED]
        honest = sum(not name.startswith("hostile") for name in [*blamed, *failed])
        yield "honest bots blamed", str(honest), not honest
        hostile = len(blamed) + len(failed) - honest
        yield "hostile bots blamed", str(hostile), hostile > 0 or seconds < 600
        slowest = max(self.recoveries, default=0)
        yield "kills", f"{len(self.recoveries)}, slowest recovery {slowest:.0f} s", slowest > 0
        yield "failed requests and stalls", str(len(self.failures)), not self.failures
        left = len(psutil.wait_procs(list(self.seen), timeout=30)[1])
        yield "processes left behind", str(left), not left
        yield from self._resource_checks(matches, seconds)

    def _resource_checks(self, matches: int, seconds: float) -> Iterator[Check]:
        for (what, limit), values in zip(
            LIMITS.items(), zip(*self.samples, strict=True), strict=True
        ):
            yield what, f"at most {max(values):,.0f}, limit {limit:,}", max(values) <= limit
            if seconds >= 600:
                quarter = len(values) // 4
                early, late = median(values[quarter : 2 * quarter]), median(values[-quarter:])
                # The constant allows for noise in small figures.
                is_flat = late <= MAX_GROWTH * early + limit / 20
                yield "  its growth", f"{early:,.0f} to {late:,.0f}", is_flat
        size = (self.folder / "results" / DATABASE).stat().st_size
        yield "database", f"{size / MIB:.1f} MiB", size <= MIB + MAX_BYTES_A_MATCH * matches
        size = self.service.log.stat().st_size
        yield "log", f"{size:,} bytes", size <= MAX_LOG_BYTES_A_MINUTE * max(seconds / 60, 1)


def _named(service: psutil.Process, name: str) -> Iterator[psutil.Process]:
    for process in service.children(recursive=True):
        with suppress(psutil.Error, IndexError):
            if name in process.cmdline()[0]:
                yield process


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total


async def soak(folder: Path, seconds: float, kills: int, seed: int) -> bool:
    tokens = Registry(folder / "results", create=True).add_teams([*HONEST, *HOSTILE, *FAR])
    # All that the service writes goes into this folder, where it is measured.
    (folder / "t").mkdir()
    places = {"ARENA_CACHE": str(folder / "cache"), "TMPDIR": str(folder / "t")}
    began = time.monotonic()

    def report(phase: str) -> None:
        print(f"{time.monotonic() - began:5.0f} s: {phase}", file=sys.stderr)

    with ExitStack() as stack:
        service = stack.enter_context(teams.serving(folder, BOARD, SETTINGS, places))
        report("The service has started.")
        remote = asyncio.gather(*(teams.play_remotely(service.address, tokens[t]) for t in FAR))
        run = Soak(folder, service, tokens, seed)
        try:
            await run.run(seconds, kills)
            if remote.done():
                run.failures.append("The remote bots were disconnected.")
        finally:
            report("Stopping the service.")
            await asyncio.to_thread(stack.close)  # The remote bots finish their matches meanwhile.
    report("Checking the results.")
    checks = list(run.checks(dict(zip(FAR, await remote, strict=True)), seconds))
    print(tabulate([(what, figure, "ok" if ok else "FAILED") for what, figure, ok in checks]))
    if not (passed := all(ok for *_, ok in checks)):
        print(*run.failures[:20], "The end of the log:", service.log.read_text()[-5000:], sep="\n")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration", type=parse_duration, default="20m")
    parser.add_argument("--seed", type=int, default=0, help="for the times and targets of kills")
    parser.add_argument("--quick", action="store_true", help="run for 8 s, with two kills")
    arguments = parser.parse_args()
    seconds = 8 if arguments.quick else arguments.duration
    with tempfile.TemporaryDirectory(prefix="") as folder:
        passed = asyncio.run(soak(Path(folder), seconds, max(2, int(seconds / 45)), arguments.seed))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
