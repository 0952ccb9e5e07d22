"""Plays matches with real bot processes and the real referee, but no Ray."""

import asyncio
import math
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from arena.config.settings import RunSettings
from arena.dispatch import queue
from arena.lineups import Deals
from arena.schedules.round_robin import RoundRobin
from arena.store.reader import read
from arena.store.records import StoredMatch
from arena.store.settings import save_or_check_settings, stored_worker_settings
from arena.store.versions import open_resolver
from arena.store.writer import write
from arena.tournament.run import ProgressListener, open_run
from arena.worker.match_runner import open_runner
from arena.worker.messages import Batch
from engine.catalog import parse_board

BAD_BOTS = Path(__file__).parent.parent / "bad_bots"


def bad(name):
    return str(BAD_BOTS / f"{name}.py")


@contextmanager
def entered(folder, boards, bots, params=(), **settings):
    """The folder's writer, its conditions, and the packages of the bots by key."""
    settings = RunSettings.model_validate({"out": folder, "seed": "tests", **settings})
    with (
        open_resolver(settings.out) as resolver,
        write(settings.out) as store,
    ):
        packages = resolver.with_params([resolver.pack(str(bot)) for bot in bots], params)
        worker_settings = save_or_check_settings(store, settings, map(parse_board, boards))
        store.register_versions(packages, resolver.archives, resolver.archived)
        yield store, worker_settings, {package.key: package for package in packages}


def play_locally(folder, boards, bots, groups, params=(), *, batch=None, **settings):
    """Plays a round robin of so many groups on each board, with no qualification first."""
    settings = RunSettings.model_validate(
        {"out": folder, "seed": "tests", "workers": 1, **settings}
    )
    boards = list(map(parse_board, boards))
    with (
        open_resolver(settings.out) as resolver,
        open_run(settings, boards, "round-robin", ProgressListener()) as run,
        patch.object(queue, "_MAX_BATCH_GROUPS", batch or queue._MAX_BATCH_GROUPS),
    ):
        versions = resolver.with_params([resolver.pack(str(bot)) for bot in bots], params)
        run.store.register_versions(versions, resolver.archives, resolver.archived)
        field = [version.key for version in versions]
        sizes = {board: min(len(board.slots), len(field)) for board in boards}
        run.play([RoundRobin(board, field, groups * size) for board, size in sizes.items()])
    return folder


def qualify_locally(folder, board, bot, params=(), **settings):
    """Why the bot is refused, or None."""

    async def qualify(store, worker_settings, packages):
        async with open_runner(worker_settings, store.archives.path) as runner:
            return (await runner.qualify(*packages.values(), [board])).get(board)

    with entered(folder, [board], [bot], params, **settings) as arguments:
        return asyncio.run(qualify(*arguments))


def played_again(folder, environment):
    """The folder's matches as one worker of this machine plays them now."""

    async def play(store):
        bots = {key: version.package for key, version in store.versions().items()}
        settings = stored_worker_settings(store)  # It leaves out the organiser's packages.
        packages = {"packages": tuple(store.settings()["hosting"].get("packages", ()))}
        settings = replace(settings, hosting=settings.hosting.model_copy(update=packages))
        async with open_runner(settings, store.archives.path, environment=environment) as runner:
            for lineup in store.lineups():
                counters = sorted(store.played(lineup, 0, range(1 << 62)))
                batch = Batch(lineup.board, [Deals(lineup, counters)])
                for row in (await runner.play(batch, bots, math.inf)).rows:
                    matches.append(StoredMatch.unpack(row, lineup, store.boards()[lineup.board]))

    matches = []
    with read(folder) as store:
        asyncio.run(play(store))
    return matches


def stored_matches(folder):
    with read(folder) as store:
        return [m for lineup in store.lineups() for group in store.groups(lineup) for m in group]


def stored_faults(folder):
    with read(folder) as store:
        return list(store.faults())
