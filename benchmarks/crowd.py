"""Times large fields. Each figure counts the rated matches of a whole command, on every core."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import grpc

from arena.api import open_results
from arena.competition.registry.registry import Registry
from arena.config.settings import usable_cpus
from arena.store.reader import read
from benchmarks.service import BOT, DIRECT, bearer, serving, upload_request
from copsarena.v1.competition_pb2_grpc import CompetitionStub

THINK_SECONDS = 0.005
THINKING = (
    f"end = time.thread_time() + {THINK_SECONDS}\n        while time.thread_time() < end: pass"
)


@dataclass(frozen=True)
class Timing:
    matches: int
    seconds: float
    first_rated: float
    """Seconds from the start of the command until the first group was stored."""
    decisions: int = 0

    @property
    def rate(self) -> float:
        return self.matches / self.seconds

    @property
    def thinking_share(self) -> float:
        """The share of all cores' time that bots who think at every decision spent on that."""
        return self.decisions * THINK_SECONDS / (self.seconds * usable_cpus())


def time_run(board: str, bots: int, matches: int, *flags: str, statement: str = "pass") -> Timing:
    """Runs `arena run` among random bots whose files differ. They run `statement` to decide."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "arena", "run", "--game", board, "--matches", str(matches)]
        for number in range(bots):
            Path(scratch, f"bot{number}.py").write_text(f"# {number}\n{BOT.format(statement)}")
            command += ["--bot", f"bot{number}.py"]
        began = time.time()
        done = subprocess.run([*command, *flags], cwd=scratch, capture_output=True, text=True)
        seconds = time.time() - began
        if done.returncode:
            sys.exit(done.stderr)
        with read(Path(scratch, "results")) as store:
            assert not store.count_faults(), done.stderr
            groups = (
                group for lineup in store.lineups() for group in store.complete_groups(lineup)
            )
            rated = [match for group in groups for match in group]
    first = min(match.played_at or began for match in rated) - began
    decisions = sum(seat.decisions for match in rated for seat in match.seats)
    return Timing(len(rated), seconds, first, decisions)


def time_ladder(board: str, teams: int, matches: int) -> Timing:
    """Times a ladder of submitted bots, from when the last one has qualified."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "results")
        tokens = Registry(folder, create=True).add_teams([f"team {n}" for n in range(teams)])
        with (
            serving(Path(scratch), board) as service,
            grpc.insecure_channel(str(service.address), DIRECT) as channel,
            ThreadPoolExecutor(4) as uploaders,
        ):

            def submit(token: str) -> bool:
                request = upload_request(f"pass  # {token}")
                *_, last = CompetitionStub(channel).Submit(iter([request]), metadata=bearer(token))
                return last.verdict.passed

            assert all(uploaders.map(submit, tokens.values()))
            began, before = time.time(), _count(folder)
            while (played := _count(folder) - before) < matches:
                time.sleep(0.2)
            seconds = time.time() - began
        assert all(row.faults == 0 for row in open_results(folder).leaderboard(board).rows)
    return Timing(played, seconds, 0)


def _count(folder: Path) -> int:
    with read(folder) as store:
        return store.count_all()
