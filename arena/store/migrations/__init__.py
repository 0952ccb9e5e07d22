"""The formats of the two SQLite files, and the upgrade from one format to the next.

A format is a folder of numbered SQL scripts. `user_version` in a database counts the scripts that
it has had. To change a format, add a script with the next number. Never change a statement that
has been released. A script holds no BEGIN or COMMIT, because the whole upgrade is one transaction.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.errors import BadInput

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Schema:
    folder: Path
    application_id: int

    @cached_property
    def scripts(self) -> list[Path]:
        scripts = sorted(self.folder.glob("*.sql"))
        for number, script in enumerate(scripts, 1):
            if not script.name.startswith(f"{number:03}_"):
                raise RuntimeError(f"The name of {script} must start with {number:03}_.")
        return scripts

    @property
    def version(self) -> int:
        return len(self.scripts)

    def version_of(self, connection: sqlite3.Connection, path: Path) -> int:
        """Returns the database's format, or 0 if it is empty. Refuses one that we can't read."""
        application, version, tables = connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and (application != self.application_id or version < 1):
            raise BadInput(f'"{path}" is the database of another program. Choose another folder.')
        if version > self.version:
            raise BadInput(
                f'"{path}" has format {version}, and this release reads up to {self.version}. '
                "Upgrade cops-arena to open it."
            )
        return version if tables else 0

    def upgrade(self, connection: sqlite3.Connection, path: Path) -> None:
        """Runs all the scripts that the database lacks, or none of them if anything fails."""
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            # The version is read under the lock, since another process may have just upgraded.
            for script in self.scripts[self.version_of(connection, path) :]:
                for statement in _statements(script):
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {self.application_id}")
            connection.execute(f"PRAGMA user_version = {self.version}")


def _statements(script: Path) -> Iterator[str]:
    """Splits a script into statements. `executescript` would commit the open transaction."""
    statement = ""
    for line in script.read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement


RESULTS = Schema(_HERE / "results", int.from_bytes(b"cops"))
COMPETITION = Schema(_HERE / "competition", 0)
