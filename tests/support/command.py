"""Runs the `arena` command as a user does, and watches the processes that it starts."""

import csv
import io
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

ARENA = str(Path(sys.executable).with_name("arena"))


def arena(*arguments, cwd=None, status=0, input="", env=None):
    done = subprocess.run(
        [ARENA, *map(str, arguments)],
        cwd=cwd,
        input=input,
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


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
    return [each for each in running if Path(each.info["cwd"] or "/").is_relative_to(cache)]
