"""The command `arena verify`."""

import sqlite3
from contextlib import suppress

from arena.cli import options
from arena.cli.console import show
from engine.errors import ArenaError
from leaderboards.output.words import counted

_MAX_SHOWN = 20


def verify(folder: options.Folder = options.RESULTS) -> None:
    """Play every stored match again from its answers, with no bots, and confirm its result.

    It exits with status 1 if any differs.

    Example: arena verify results
    """
    from arena.report.queries.verify import verify_matches
    from arena.store.reader import read

    checked = wrong = 0
    with read(folder) as store:
        for match, problem in verify_matches(store):
            checked += 1
            if problem:
                wrong += 1
                if wrong <= _MAX_SHOWN:
                    show(f"{match}: {problem}.")
        stored = None
        with suppress(sqlite3.DatabaseError):  # Matches on a damaged page can't be counted.
            stored = store.count_all()
    if wrong or stored != checked:
        missing = "Some matches"
        if stored is not None:
            missing = f"{stored - checked + wrong:,} of {counted(stored, 'match', 'matches')}"
        raise ArenaError(
            f'{missing} could not be confirmed. "{folder}" has been damaged or altered. '
            f"The other {checked - wrong:,} were confirmed."
        )
    print(f"Confirmed {counted(checked, 'match', 'matches')}: each plays out to its stored result.")
