"""Runs `arena serve` on loopback, and talks to it as teams do, for the benchmarks."""

import io
import os
import random
import re
import subprocess
import sys
import tarfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import grpc
import psutil

from arena.config.address import Address
from arena.store.reader import ResultsReader
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1.referee_pb2 import Answer, Answers, BotMessage, Decision, Hello
from copsarena.v1.referee_pb2_grpc import RefereeStub

BOARD = "higgins:max_rounds=3"
"""Its matches are short, so that many are played."""
DIRECT = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
MIB = 1 << 20
MANIFEST = 'name = "mine"\nrun = ["python", "bot.py"]\n'
BOT = """\
import os, random, time
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        {}
        return turn.random_answer()

Mine.run()
"""


@dataclass(frozen=True)
class Service:
    address: Address
    web: Address
    process: psutil.Process
    log: Path

    def processes(self) -> set[psutil.Process]:
        """Returns the service and all that it started.

        The supervisors of bots are not its children. They are found only if TMPDIR is in the
        service's folder, because their arguments then name that folder.
        """
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process not in found and str(self.log.parent) in " ".join(process.cmdline()):
                    found |= {process, *process.children(recursive=True)}
        return found

    def memory(self) -> tuple[float, float]:
        """Returns the MiB of the service's own process, and of it with all that it started."""
        total = 0
        for process in self.processes():
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return self.process.memory_info().rss / MIB, total / MIB


@contextmanager
def serving(
    folder: Path, board: str, settings: str = "", environment: Mapping[str, str] | None = None
) -> Iterator[Service]:
    """Serves `folder`/results with a ladder that never rests. It exits if the service fails."""
    file, log = folder / "cup.toml", folder / "log"
    file.write_text(
        f'games = ["{board}"]\nout = "results"\nlisten = "127.0.0.1:0"\ndrain_time = 300\n'
        f"ladder = {{ cap = 10_000_000, precision = 0.1 }}\n{settings}"
    )
    command = [sys.executable, "-m", "arena", "serve", str(file), "--starters", "python"]
    with log.open("w") as output:
        service = subprocess.Popen(
            command, stderr=output, env={**os.environ, **(environment or {})}
        )
    try:
        pattern = r"at http://(\S+)/.*Listening on (\S+)\n"
        while not (found := re.search(pattern, log.read_text(), re.DOTALL)):
            if service.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        web, address = map(Address.parse, found.groups())
        yield Service(address, web, psutil.Process(service.pid), log)
    finally:
        service.terminate()
        if service.wait():
            sys.exit(log.read_text())


def bearer(token: str) -> tuple[tuple[str, str]]:
    return (("authorization", f"Bearer {token}"),)


def upload_request(statement: str, manifest: str = MANIFEST) -> pb.SubmitRequest:
    """Packs a bot that runs the statement at each decision, and then answers at random."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in {"bot.toml": manifest, "bot.py": BOT.format(statement)}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return pb.SubmitRequest(size=packed.tell(), chunk=packed.getvalue())


async def play_remotely(address: Address, token: str) -> int:
    """Plays at random until the service stops, and returns how many matches it saw end."""
    ended = 0
    async with grpc.aio.insecure_channel(str(address), DIRECT) as channel:
        call = RefereeStub(channel).Play(metadata=bearer(token))
        await call.write(BotMessage(hello=Hello()))
        with suppress(grpc.RpcError):  # The service says that it is stopping.
            async for message in call:
                ended += len(message.ended)
                if answers := list(map(_at_random, message.decisions)):
                    await call.write(BotMessage(answers=Answers(answers=answers)))
    return ended


def matches_by_bot(store: ResultsReader) -> Counter[str]:
    """Counts the stored matches in which each bot had a decision. It is told of no others."""
    return Counter(
        seat.bot
        for lineup in store.lineups()
        for group in store.groups(lineup)
        for match in group
        for seat in match.seats
        if seat.decisions
    )


def _at_random(decision: Decision) -> Answer:
    limits = decision.limits or [1] * len(decision.options)
    choices = random.sample(range(len(limits)), decision.picks, counts=limits)
    return Answer(id=decision.id, choices=choices)
