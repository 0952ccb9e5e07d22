"""Runs the `arena` command as a user does, and watches the processes that it starts."""

import csv
import io
import json
import logging
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import psutil

from arena.cli import main

ARENA = str(Path(sys.executable).with_name("arena"))
_BAD_INPUT = 2


def arena(*arguments, cwd=None, status=0, input="", env=None, process=None):
    """Runs the command to its end, checks its exit status, and returns a `CompletedProcess`.

    It runs in the test's own process, unless it may start Ray. `process=True` asks for a new
    process, which a test needs if it is about how Python starts or what it has imported.
    `process=False` is for a command that will not start Ray although its flags suggest so.
    """
    command = [ARENA, *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    if process is None:
        process = _may_start_ray(command[1:], status)
    if process:
        done = subprocess.run(
            command, cwd=cwd, input=input, capture_output=True, text=True, env=environment
        )
    else:
        done = _call_main(command, cwd or ".", input, environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def _may_start_ray(arguments, status):
    plays = arguments[:1] in (["run"], ["duel"], ["tune"], ["final"], ["serve"])
    has_one_worker = ("--workers", "1") in pairwise(arguments) and "--ray-address" not in arguments
    plays &= arguments[:1] == ["serve"] or not has_one_worker
    return plays and status != _BAD_INPUT and not {"--dry-run", "--help"} & set(arguments)


def _call_main(command, cwd, input, environment):
    """Calls the real `main`, and then undoes what it changed in this process."""
    with ExitStack() as stack:
        stdin, stdout, stderr = (stack.enter_context(_stream()) for _ in range(3))
        stdin.write(input)
        stdin.seek(0)
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.getsignal(number))
        logger = logging.getLogger("arena")
        stack.callback(logger.setLevel, logger.level)
        stack.enter_context(patch.multiple(logger, handlers=[], propagate=True))
        stack.enter_context(chdir(cwd))
        stack.enter_context(patch.dict(os.environ, environment))
        with patch.multiple(sys, argv=command, stdin=stdin, stdout=stdout, stderr=stderr):
            try:
                main()
                status = 0
            except SystemExit as ending:
                status = ending.code or 0
        return subprocess.CompletedProcess(command, status, _written(stdout), _written(stderr))


@contextmanager
def _stream():
    """A real file, because commands reconfigure their streams and use their descriptors."""
    with tempfile.TemporaryFile() as file:
        yield io.TextIOWrapper(file, encoding="utf-8")


def _written(file):
    file.seek(0)
    return file.read()


def start_arena(*arguments, cwd=None, env=None):
    """In a process group of its own, as a terminal's foreground job is."""
    return subprocess.Popen(
        [ARENA, *map(str, arguments)],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
        start_new_session=True,
    )


def exported(folder):
    return list(csv.DictReader(io.StringIO(arena("export", folder).stdout)))


def leaderboards(folder):
    return json.loads(arena("leaderboard", folder, "--format", "json").stdout)


def count_matches(folder):
    uri = (Path(folder) / "arena.sqlite").absolute().as_uri() + "?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as database:
        return database.execute("SELECT count(*) FROM matches").fetchone()[0]
    return 0


def wait_until(condition, seconds=200):
    give_up_at = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up_at, "waited in vain"
        time.sleep(0.05)
    return found


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def named(processes, text):
    """Those whose command line holds the text."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if text in " ".join(process.cmdline()):
                found.append(process)
    return found


def bots_built_in(cache):
    """The bots that run from a build cache. Their supervisor is no descendant of the command."""
    running = psutil.process_iter(["cwd"])
    return [bot for bot in running if Path(bot.info["cwd"] or "/").is_relative_to(cache)]
