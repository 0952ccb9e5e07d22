"""Decides which team is calling, and whether it may have bots built and played."""

from collections.abc import Sequence
from datetime import datetime

from arena.competition.errors import (
    STOPPING,
    Disqualified,
    NotAllowedNow,
    Unauthenticated,
    Unavailable,
)
from arena.competition.registry import Registry, Team, hash_token
from arena.competition.rounds import Round, open_round


def format_moment(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds")


class AccessControl:
    """It reads the registry at every call, so that `arena team` takes effect at once."""

    def __init__(self, rounds: Sequence[Round], registry: Registry) -> None:
        self.is_stopping = False
        self._rounds = rounds
        self._registry = registry

    def authenticate(self, token: str) -> Team:
        return self._team_with(hash_token(token))

    def authorize(self, team: Team) -> Team:
        """Returns the team as it is now, if it may still have bots built and played."""
        team = self._team_with(team.token_hash)
        if team.disqualified is not None:
            reason = team.disqualified.rstrip(".")
            raise Disqualified(f"{team.name} is disqualified: {reason}. Ask the organiser.")
        if self.is_stopping:
            raise Unavailable(STOPPING)
        return team

    def check_deadline(self, team: Team, now: float) -> Round:
        """Returns the round that is open for the team, and refuses if none is."""
        if round := open_round(self._rounds, team, now):
            return round
        deadline = self._rounds[-1].due_for(team)
        assert deadline is not None
        raise NotAllowedNow(
            f"The deadline was {format_moment(deadline)}. Only the organiser can give more time."
        )

    def _team_with(self, token_hash: str | None) -> Team:
        if team := self._registry.team_with_hash(token_hash):
            return team
        raise Unauthenticated(
            "The token is missing, wrong or revoked. Put your team's token in ARENA_TOKEN, "
            'or send the metadata "authorization: Bearer TOKEN".'
        )
