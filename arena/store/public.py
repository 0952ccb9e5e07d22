"""Copies a results database so that anyone can verify it, and find nothing private in it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from arena.config.layout import DATABASE
from arena.store.reader import read

_PRIVATE = """
    DELETE FROM notes;
    DELETE FROM counters;
    UPDATE scoresheets SET sheet = json_set(sheet, '$.evaluations', json('{}'))
        WHERE 'null' = (SELECT value FROM settings WHERE name = 'adjudicate');
    UPDATE settings SET value = '{}' WHERE name = 'hosting';
    UPDATE versions SET source = '', added = 0,
        manifest = json_remove(manifest, '$.fetch', '$.build', '$.requirements', '$.ignore');
    UPDATE versions SET manifest = json_set(manifest, '$.run', json_array('not published'))
        WHERE json_extract(manifest, '$.run') NOT LIKE '%"bots.builtin"%';
    UPDATE faults SET log = '', detail = 'had a fault of the kind ' || kind;
    UPDATE exclusions SET log = '',
        reason = iif(suspended, 'had too many faults in a row', 'could not start or answer');
    UPDATE game_faults SET traceback = '', summary = 'The details are not published.';
"""
"""A bot's own commands and output, and the organiser's paths, can be in any of these.

Evaluations stay only where an adjudication must be verified from them.
"""


def write_public_copy(folder: Path, target: Path) -> None:
    """The copy has the folder's secret, because a match can't be verified without it."""
    target.mkdir(exist_ok=True)
    with read(folder) as store, closing(sqlite3.connect("")) as copy:
        store.sql.backup(copy)
        copy.executescript(_PRIVATE)
        # This writes only the rows that are left, and none of the pages that were freed.
        copy.execute("VACUUM INTO ?", [str(target / DATABASE)])
