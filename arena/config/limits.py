"""The limits on a bot's files, which no setting can raise."""

MAX_BOT_FILES = 100_000
MAX_BOT_BYTES = 2 << 30
