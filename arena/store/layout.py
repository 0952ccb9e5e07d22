"""The names of the things in a results folder."""

DATABASE = "arena.sqlite"
ARCHIVES = "bots"
LOCK = "writer.lock"
SITE = "site"
DUELS = "duels"
"""A results folder of its own, so that duels stay out of the leaderboards."""

BEFORE_RESULTS = frozenset({LOCK, DUELS, ".DS_Store", "lost+found"})
"""What a folder with no database may hold, and still count as empty."""
