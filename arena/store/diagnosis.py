"""Tells whether a damaged results database is the cause of an error, and says what to do."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from arena.config.layout import DATABASE
from arena.store.damage import SYMPTOMS, Damage
from arena.store.database import is_damage
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.store.reader import ResultsReader


@contextmanager
def diagnosing_damage(store: "ResultsReader") -> Iterator[None]:
    """If the block fails in a way that damage could explain, this looks for the damage."""
    try:
        yield
    except SYMPTOMS as error:
        is_sqlite = isinstance(error, sqlite3.Error)
        if isinstance(error, BadInput) or (is_sqlite and not is_damage(error)):
            raise
        if problem := _find_damage(store):
            raise damage_error(store.folder, problem) from None
        raise


def damage_error(folder: Path, what: str) -> BadInput:
    return BadInput(
        f'"{folder / DATABASE}" is damaged: {what} can\'t be read. Restore it from a copy. '
        "Without a copy, `arena verify` lists the damage, and `arena export` saves the rest."
    )


def _find_damage(store: "ResultsReader") -> str | None:
    try:
        store.settings(), store.boards(), store.exclusions()
        versions = store.versions()
        for lineup in store.lineups():
            if not versions.keys() >= set(lineup.members):
                return "the list of bots"
            for found in store.groups_or_damage(lineup):
                if isinstance(found, Damage):
                    return found.matches
        list(store.faults())
    except SYMPTOMS:
        return "its settings, bots or faults"
    return None
