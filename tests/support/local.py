"""Plays matches with real bot processes and the real referee, but no Ray."""

import asyncio
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from arena.lineups import Deals
from arena.packages.sources import open_sources
from arena.play.orders import Batch
from arena.play.stage import open_stage
from arena.store.kept import find_kept
from arena.store.reader import read
from arena.store.writer import write
from arena.tournament.config import Venue
from arena.tournament.schedules import round_robin
from arena.tournament.terms import agree_terms
from engine.catalog import parse_board

BAD_BOTS = Path(__file__).parent.parent / "bad_bots"


def bad(name):
    return str(BAD_BOTS / f"{name}.py")


@contextmanager
def entered(folder, boards, bots, params=(), **venue):
    """The folder's writer, its conditions, and the packages of the bots by key."""
    venue = Venue.model_validate({"out": folder, "seed": "tests", **venue})
    with open_sources(partial(find_kept, venue.out)) as sources, write(venue.out) as store:
        packages = sources.with_params([sources.pack(str(bot)) for bot in bots], params)
        conditions = agree_terms(store, venue, map(parse_board, boards))
        store.enter(packages, sources.shelf, sources.kept)
        yield store, conditions, {package.key: package for package in packages}


def play_locally(folder, boards, bots, groups, params=(), *, batch=10_000, **venue):
    """Plays a round robin of so many groups on each board into a results folder."""

    async def play(store, conditions, packages):
        async with open_stage(conditions, store.shelf.path) as stage:
            store.note_run("round-robin", stage.host.enforcement)
            for board in map(parse_board, boards):
                size = min(len(board.slots), len(packages))
                quota = round_robin(board, list(packages), groups * size, conditions.secret)
                deals = [Deals(lineup, range(count)) for lineup, count in quota.items()]
                for rotation in range(size):
                    left = Batch(board.name, rotation, deals)
                    while left.deals:
                        report = await stage.play(left.split(batch)[0], packages, seconds=60)
                        store.add_matches(quota, report.rows, report.faults)
                        left = left.split(len(report.rows))[1]

    with entered(folder, boards, bots, params, **venue) as arguments:
        asyncio.run(play(*arguments))
    return folder


def qualify_locally(folder, board, bot, params=(), **venue):
    """Why the bot is refused, or None."""

    async def qualify(store, conditions, packages):
        async with open_stage(conditions, store.shelf.path) as stage:
            return (await stage.qualify(*packages.values(), [board])).get(board)

    with entered(folder, [board], [bot], params, **venue) as arguments:
        return asyncio.run(qualify(*arguments))


def stored_matches(folder):
    with read(folder) as store:
        return [m for lineup in store.lineups() for group in store.groups(lineup) for m in group]


def stored_faults(folder):
    with read(folder) as store:
        return list(store.faults())
