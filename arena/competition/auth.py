"""Who may call the service, and how much. What is refused gets a status here."""

import asyncio
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import grpc
from grpc import StatusCode

from arena.competition.registry import RateLimitKind, Registry, Team
from arena.config.competition import Competition
from engine.referee.service import bearer_token
from engine.referee.stream import StatusError

STOPPING = "The service is stopping. Try again when it is back."


def deadline_for(team: Team, config: Competition) -> datetime | None:
    return config.deadline and config.deadline + timedelta(seconds=team.extra_time)


def format_moment(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds")


class AccessControl:
    """It asks the registry at each call, so that `arena team` takes effect at once."""

    def __init__(self, config: Competition, registry: Registry) -> None:
        self.is_stopping = False
        self._config = config
        self._registry = registry
        self._streams: Counter[str] = Counter()

    def authenticate(self, token: str) -> Team:
        if team := self._registry.team_with(token):
            return team
        raise StatusError(
            StatusCode.UNAUTHENTICATED,
            "The token is missing, wrong or revoked. Put your team's token in ARENA_TOKEN, "
            'or send the metadata "authorization: Bearer TOKEN".',
        )

    def admit(self, token: str) -> Team:
        """The team, if it may have bots built and played now."""
        team = self.authenticate(token)
        if team.disqualified is not None:
            reason = f"{team.name} is disqualified: {team.disqualified.rstrip('.')}."
            raise StatusError(StatusCode.PERMISSION_DENIED, f"{reason} Ask the organiser.")
        if self.is_stopping:
            raise StatusError(StatusCode.UNAVAILABLE, STOPPING)
        return team

    def check_deadline(self, team: Team, now: float) -> None:
        deadline = deadline_for(team, self._config)
        if deadline and now > deadline.timestamp():
            raise StatusError(
                StatusCode.FAILED_PRECONDITION,
                f"The deadline was {format_moment(deadline)}. "
                "Only the organiser can give more time.",
            )

    async def count(self, team: Team, kind: RateLimitKind) -> None:
        allowances = self._config.allowances
        is_trial = kind is RateLimitKind.TRIAL
        most = allowances.trials_an_hour if is_trial else allowances.submissions_an_hour
        if wait := await asyncio.to_thread(self._registry.attempt, team.name, kind, most):
            raise StatusError(
                StatusCode.RESOURCE_EXHAUSTED,
                f"{team.name} has reached the limit on {kind}, which is {most} an hour. "
                f"Try again in {math.ceil(wait / 60)} min.",
            )

    @contextmanager
    def stream(self, team: Team) -> Iterator[None]:
        """Counts a call that may last: an upload, an unrated match or a remote bot."""
        most = self._config.allowances.streams
        if self._streams[team.name] >= most:
            raise StatusError(
                StatusCode.RESOURCE_EXHAUSTED,
                f"{team.name} has reached the limit on open streams, which is {most}. "
                "End a remote bot, or wait for an upload's verdict.",
            )
        self._streams[team.name] += 1
        try:
            yield
        finally:
            self._streams[team.name] -= 1


class ReflectionGuard(grpc.aio.ServerInterceptor):
    """Holds reflection, whose handlers aren't ours, to the rule that a call needs a token."""

    def __init__(self, access: AccessControl) -> None:
        self._access = access

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: Any
    ) -> Any:
        handler = await continuation(details)
        if handler is None or not details.method.startswith("/grpc.reflection."):
            return handler

        async def guarded(requests: Any, context: Any) -> None:
            try:
                self._access.authenticate(bearer_token(context))
            except StatusError as refusal:
                await context.abort(refusal.code, str(refusal))
            async for response in handler.stream_stream(requests, context):
                await context.write(response)

        return handler._replace(stream_stream=guarded)
