"""Runs `arena serve` on loopback, and talks to it as teams do."""

import io
import os
import queue
import re
import signal
import subprocess
import tarfile
import zipfile
from contextlib import contextmanager, suppress
from itertools import count

import grpc
import psutil
import pytest

from arena.competition.registry.registry import Registry
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1.competition_pb2_grpc import CompetitionStub
from copsarena.v1.referee_pb2 import Answer, Answers, BotMessage, Hello
from copsarena.v1.referee_pb2_grpc import RefereeStub
from tests.support.command import ARENA, alive, arena, descendants, wait_until

RANDOM = """\
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        return turn.random_answer()

Mine.run()
"""
MANIFEST = 'name = "mine"\nrun = ["python", "bot.py"]\n'
_MARK = "TESTED_SERVICE"


def tar(files, mode="w"):
    """An archive of {name: text}, where a TarInfo in place of the text is added as it is."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            entry = content if isinstance(content, tarfile.TarInfo) else tarfile.TarInfo()
            data = b"" if entry is content else content.encode()
            entry.name, entry.size = name, len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def zipped(files, system=3, method=zipfile.ZIP_DEFLATED):
    """A zip file of {name: text}. A pair in place of the text is a Unix mode and the text."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            mode, text = content if isinstance(content, tuple) else (0o100644, content)
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = system, mode << 16
            archive.writestr(entry, text, method)
    return packed.getvalue()


def bot(code=RANDOM, manifest=""):
    return tar({"bot.toml": MANIFEST + manifest, "bot.py": code})


def make_certificate(folder):
    folder.mkdir()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = "-subj /CN=cup -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{request} {names}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


@contextmanager
def refused(code, words=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, words in caught.value.details()) == (code, True), caught.value


class Service:
    """A real `arena serve`. With `workers = 1` in its file, it starts no Ray.

    As a context manager, it is started, stopped, and checked for a clean end.
    """

    def __init__(self, folder, file, ca=None):
        self.out, self.file, self.ca = folder / "results", folder / "cup.toml", ca
        self.file.write_text(file)
        self._log = folder / "log"
        self._numbers = count(1)

    def __enter__(self):
        return self.start()

    def __exit__(self, error_type, *_):
        status, processes = self.stop()
        if error_type is None:
            assert status == 0, self.log
            assert "Traceback" not in self.log, self.log
            wait_until(lambda: not alive(processes))

    def start(self):
        command = [ARENA, "serve", self.file, "--listen", "127.0.0.1:0", "--out", self.out]
        if "starters" not in self.file.read_text():  # Building them all takes half a minute.
            command += ["--starters", "python"]
        environment = os.environ | {_MARK: str(self.out)}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=environment, start_new_session=True
            )
        wait_until(lambda: "Listening" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.address = re.search(r"Listening on ([\d.:]+)", self.log)[1]
        self.web = re.search(r"https?://\S+", self.log)[0]
        options = [("grpc.enable_http_proxy", 0)]
        if self.ca:
            credentials = grpc.ssl_channel_credentials(self.ca.read_bytes())
            self.channel = grpc.secure_channel(self.address, credentials, options)
        else:
            self.channel = grpc.insecure_channel(self.address, options)
        self.stub = CompetitionStub(self.channel)
        self.registry = Registry(self.out)
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns its exit status, and the processes that it had started."""
        processes = []
        if self.process.poll() is None:
            processes = self.processes()
            self.process.send_signal(how)
        return self.process.wait(), processes

    def processes(self):
        """All that it has started. Bots' supervisors detach, but they keep its environment."""
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_MARK) == str(self.out):
                    found.update([process, *descendants(process)])
        return [process for process in found if process.pid != self.process.pid]

    @property
    def log(self):
        return self._log.read_text()

    def team(self, name=None):
        name = name or f"team {next(self._numbers)}"
        return Team(self, name, self.registry.add_teams([name])[name])

    def organise(self, *arguments, **options):
        return arena(*arguments, "--out", self.out, **options)

    def board(self, name):
        return self.stub.GetLeaderboard(pb.GetLeaderboardRequest(board=name)).boards[0]

    def row(self, board, name):
        rows = self.board(board).rows
        return next((row for row in rows if row.bot == name and row.HasField("elo")), None)


class Team:
    def __init__(self, service, name, token):
        self.service, self.name, self.token = service, name, token
        self.metadata = [("authorization", f"Bearer {token}")]

    def command(self, *arguments):
        service = self.service
        return [*arguments, "--server", service.address, *["--ca", service.ca] * bool(service.ca)]

    def arena(self, *arguments, **options):
        return arena(*self.command(*arguments), env={"ARENA_TOKEN": self.token}, **options)

    def call(self, method, **fields):
        request = getattr(pb, f"{method}Request")(**fields)
        return getattr(self.service.stub, method)(request, metadata=self.metadata)

    def upload(self, archive, **fields):
        request = pb.SubmitRequest(chunk=archive, **{"size": len(archive), **fields})
        return self.service.stub.Submit(iter([request]), metadata=self.metadata)

    def submit(self, archive, **fields):
        return list(self.upload(archive, **fields))[-1].verdict

    def versions(self):
        return list(self.call("GetStatus").versions)

    def remote(self, **hello):
        return Remote(self, Hello(**hello))


class Remote:
    """A remote bot that the test plays itself. It always takes the first options."""

    def __init__(self, team, hello):
        self.started, self.ended = [], []
        self._outbox = queue.SimpleQueue()
        self._outbox.put(BotMessage(hello=hello))
        stub = RefereeStub(team.service.channel)
        self.call = stub.Play(iter(self._outbox.get, None), metadata=team.metadata)

    def play(self, until=lambda: False):
        """Stops with a decision unanswered as soon as `until` holds."""
        for message in self.call:
            self.started += message.started
            self.ended += message.ended
            if message.decisions and until():
                return
            answers = [_first_options(decision) for decision in message.decisions]
            if answers:
                self._outbox.put(BotMessage(answers=Answers(answers=answers)))

    def leave(self):
        self.call.cancel()
        self._outbox.put(None)


def _first_options(decision):
    limits = decision.limits or [1] * len(decision.options)
    choices = [index for index, limit in enumerate(limits) for _ in range(limit)]
    return Answer(id=decision.id, choices=choices[: decision.picks])
