"""Decides which teams are stuck, so that the staff know whom to help."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from arena.competition.registry.records import Receipt, Submission, SubmissionState, Team

_MANY_FAILURES = 3
_MANY_FAULTS = 0.1
"""The share of its matches."""


@dataclass(frozen=True)
class TeamProgress:
    """How far a team has come in one round."""

    team: Team
    sent: Sequence[Receipt]
    last: Submission | None
    entry: Submission | None
    """With the verdict of its check for this round."""
    matches: int = 0
    """Those of its entry on the ladder, and likewise its faults."""
    faults: int = 0
    is_suspended: bool = False

    @property
    def trouble(self) -> str | None:
        """Says why the team is stuck, or returns None if it is not."""
        failed = takewhile(lambda each: each.state is SubmissionState.FAILED, reversed(self.sent))
        failures = len(list(failed))
        if self.team.disqualified is not None:
            return None
        if self.team.token_hash is None:
            return "Its token is revoked."
        if self.entry is None:
            return "It has no entry, and its last submission failed." if failures else None
        if self.entry.state is SubmissionState.FAILED:
            return "Its entry fails under this round's games or limits."
        if self.is_suspended:
            return "Its bot is suspended from the ladder."
        if self.faults > _MANY_FAULTS * self.matches:
            return f"Its bot faults in {self.faults / self.matches:.0%} of its matches."
        return f"Its last {failures} submissions failed." if failures >= _MANY_FAILURES else None
