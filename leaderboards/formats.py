"""The forms in which leaderboards are written. Light enough for a command's --help."""

from enum import StrEnum


class OutputFormat(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    CSV = "csv"
    JSON = "json"
