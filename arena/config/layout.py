"""The names of the things in a results folder."""

from pathlib import Path

RESULTS = Path("results")
"""The folder itself, unless the user names another."""
DATABASE = "arena.sqlite"
ARCHIVES = "bots"
LOCK = "writer.lock"
SITE = "site"
DUELS = "duels"
"""Duels have their own results folder, so that they stay out of the leaderboards."""
TUNING = "tuning"
"""And so has `arena tune`."""
REGISTRY = "competition.sqlite"
FROM_COMPETITION = ".from-competition"
"""A file in the folder of each bot that `arena team export` has written."""
UPLOADS = "uploads"
UPLOADED_BOT = "bot"
"""Each upload has a folder in UPLOADS, and this folder in it holds the archive."""
FAILED = "failed"
"""The archives of submissions that failed their check."""
ATTEMPTS = "finals"
"""Each attempt at a round's final has a numbered results folder here, and so its own secret."""
FINAL = "final"
"""A link to the attempt that is published."""
FINALS_LOCK = "finals.lock"
BRACKET = "bracket"
"""The results folder of a competition's knockout or Swiss tournament, beside its last final."""
OVERALL = "standings.csv"
"""The standings over all the rounds."""
OVERALL_PAGE = "standings.html"
PUBLISH_LOCK = "publish.lock"
ROUNDS = "rounds"
"""The first round is in the competition's folder itself, and round N is in rounds/N."""
OLD_LADDERS = "old-ladders"
"""The ladders that a round had before its limits or rules changed, numbered from 1."""

BEFORE_RESULTS = frozenset(
    {LOCK, DUELS, TUNING, ".DS_Store", "lost+found"}
    | {REGISTRY + suffix for suffix in ("", "-wal", "-shm", "-journal")}
)
"""A folder that holds only these names and no database counts as empty."""
