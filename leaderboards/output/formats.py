"""The output formats of a leaderboard. This module imports little, so that --help is fast."""

from enum import StrEnum


class OutputFormat(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    CSV = "csv"
    JSON = "json"
