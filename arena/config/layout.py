"""The names of the things in a results folder."""

DATABASE = "arena.sqlite"
ARCHIVES = "bots"
LOCK = "writer.lock"
SITE = "site"
DUELS = "duels"
"""Duels have their own results folder, so that they stay out of the leaderboards."""
REGISTRY = "competition.sqlite"
UPLOADS = "uploads"
UPLOADED_BOT = "bot"
"""Each upload has a folder in UPLOADS, and this folder in it holds the archive."""
FAILED = "failed"
"""The archives of submissions that failed their check."""
FINAL = "final"
"""A competition's final has its own results folder and its own secret."""
NEXT_FINAL = "final-unfinished"
"""Where a final is played again, so that the published one stays until the new one is over."""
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
    {LOCK, DUELS, ".DS_Store", "lost+found"}
    | {REGISTRY + suffix for suffix in ("", "-wal", "-shm", "-journal")}
)
"""A folder that holds only these names and no database counts as empty."""
