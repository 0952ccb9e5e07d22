"""The names of the things in a results folder."""

DATABASE = "arena.sqlite"
ARCHIVES = "bots"
LOCK = "writer.lock"
SITE = "site"
DUELS = "duels"
"""A results folder of its own, so that duels stay out of the leaderboards."""
REGISTRY = "competition.sqlite"
UPLOADS = "uploads"
FINAL = "final"
"""A competition's final: a results folder of its own, with its own secret."""

BEFORE_RESULTS = frozenset(
    {LOCK, DUELS, ".DS_Store", "lost+found"}
    | {REGISTRY + suffix for suffix in ("", "-wal", "-shm", "-journal")}
)
"""What a folder with no database may hold, and still count as empty."""
