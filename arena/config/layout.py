"""The names of the things in a results folder."""

DATABASE = "arena.sqlite"
ARCHIVES = "bots"
LOCK = "writer.lock"
SITE = "site"
DUELS = "duels"
"""Duels have their own results folder, so that they stay out of the leaderboards."""
REGISTRY = "competition.sqlite"
UPLOADS = "uploads"
FINAL = "final"
"""A competition's final has its own results folder and its own secret."""

BEFORE_RESULTS = frozenset(
    {LOCK, DUELS, ".DS_Store", "lost+found"}
    | {REGISTRY + suffix for suffix in ("", "-wal", "-shm", "-journal")}
)
"""A folder that holds only these names and no database counts as empty."""
