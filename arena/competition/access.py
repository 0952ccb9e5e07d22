"""Decides which team is calling, and whether it may have bots built and played."""

from collections.abc import Sequence

from arena.competition import disk
from arena.competition.errors import (
    STOPPING,
    Disqualified,
    NotAllowedNow,
    Unauthenticated,
    Unavailable,
)
from arena.competition.ledger import Ledger
from arena.competition.registry.records import Team
from arena.competition.registry.registry import Registry, hash_token
from arena.competition.rules.rounds import Round, current_round, find_round
from arena.config.units import format_moment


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
        name, team = team.name, self._team_with(team.token_hash)
        if team.name != name:
            raise Unavailable(f"Your team has just been renamed to {team.name}. Try again.")
        if team.disqualified is not None:
            reason = team.disqualified.rstrip(".")
            raise Disqualified(f"{team.name} is disqualified: {reason}. Ask the organiser.")
        if self.is_stopping:
            raise Unavailable(STOPPING)
        disk.require_room(self._registry.folder)
        return team

    def round_for(self, team: Team, now: float, chosen: str = "") -> Round:
        """Returns the round to which the team submits, and refuses if that is not open for it."""
        if chosen:
            round = find_round(self._rounds, chosen[:100])
            if round.number > current_round(self._rounds, now).number:
                raise NotAllowedNow(f"{round} has not begun. Choose an earlier round.")
        else:
            found = Ledger(self._registry, self._rounds, team).round_for(team.name, now)
            round = found or self._rounds[-1]
        if (deadline := round.due_for(team)) and not round.is_open_for(team, now):
            raise NotAllowedNow(
                f"The deadline was {format_moment(deadline)}. "
                "Only the organiser can give more time."
            )
        return round

    def _team_with(self, token_hash: str | None) -> Team:
        if team := self._registry.team_with_hash(token_hash):
            return team
        raise Unauthenticated(
            "The token is missing, wrong or revoked. Put your team's token in ARENA_TOKEN, "
            'or send the metadata "authorization: Bearer TOKEN".'
        )
