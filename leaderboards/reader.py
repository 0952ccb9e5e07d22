"""Reads a file of results. docs/results-files.md describes the shapes that it may have."""

from pathlib import Path

from leaderboards.files.read import ReadOptions, read_results
from leaderboards.files.table import BadTable
from leaderboards.results import Results

__all__ = ["BadTable", "read"]


def read(path: Path) -> list[Results]:
    """Returns the results of each board in the file, in order of name."""
    return read_results(path, ReadOptions()).boards
