"""Finds the cause of a failure in the report of a check, so that a page can show it first."""

import re
from collections.abc import Iterable
from textwrap import dedent
from typing import NamedTuple

from arena.competition.registry.records import Submission
from engine.faults import FaultKind

_FAULT = re.compile(rf"^  (?:{'|'.join(FaultKind)}): it (.*)$", re.MULTILINE)
_UNINDENTED = re.compile(r"^\S", re.MULTILINE)
_ITS_LOG = re.compile(r"^  Its log ends:\n((?:    .*\n)+)", re.MULTILINE)
_ERROR = re.compile(r"(error|exception|panic)(\[\w+\]| \w+\d)?:|\.go:\d+:\d+: ", re.IGNORECASE)
_MAX_LINE = 300


class Cause(NamedTuple):
    verdict: str
    """The last line of the report, and what the bot did in its first fault."""
    error: str
    """The line of a log that names the error, if one does."""
    log: str
    """What the bot printed before its first fault."""


def cause_of(submission: Submission) -> Cause:
    before, _, verdict = submission.report.rpartition("\n")
    if fault := _FAULT.search(before):
        description = _UNINDENTED.split(before[fault.end() :], maxsplit=1)[0]
        logged = _ITS_LOG.search(f"{description}\n")
        log = dedent(logged[1]).rstrip() if logged else ""
        return Cause(f"{verdict} It {fault[1]}", _first_error(reversed(log.splitlines())), log)
    # A program stops at its last error, but a compiler's later ones often follow from its first.
    lines = [*reversed(before.splitlines()), *submission.build_log.splitlines()]
    return Cause(verdict, _first_error(lines), "")


def _first_error(lines: Iterable[str]) -> str:
    return next(filter(_ERROR.search, (line.strip()[:_MAX_LINE] for line in lines)), "")
