"""`/healthz` for a supervisor, and `/metrics` for Prometheus. They show nothing that is private."""

import shutil
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from arena.competition import disk
from arena.competition.ladder.context import ServiceContext
from arena.competition.registry.records import SubmissionState
from arena.competition.registry.submissions import count_by_state
from arena.config.units import format_size

_HEADERS = {"Cache-Control": "no-store"}


def routes(service: ServiceContext) -> list[Route]:
    collectors = CollectorRegistry()
    ProcessCollector(registry=collectors)
    collectors.register(_ServiceCollector(service))

    async def health(request: Request) -> Response:
        problem = problem_of(service)
        return PlainTextResponse(f"{problem or 'ok'}\n", 503 if problem else 200, _HEADERS)

    async def metrics(request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("Accept", ""))
        return Response(encode(collectors), headers=_HEADERS | {"Content-Type": media_type})

    return [Route("/healthz", health), Route("/metrics", metrics)]


def problem_of(service: ServiceContext) -> str | None:
    if service.access.is_stopping:
        return "The service is stopping."
    if disk.is_full(service.config.out):
        return f"The disk is full. The service goes on when {format_size(disk.RESERVE)} are free."
    if not service.ladder.watchdog.check():
        return "The ladder has stalled. The service's log says why."
    return None


class _ServiceCollector(Collector):
    """Reads each figure when it is asked for, so that the service itself counts nothing."""

    def __init__(self, service: ServiceContext) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service, registry = self._service, self._service.registry
        free = shutil.disk_usage(service.config.out).free
        teams = registry.count_teams()
        yield GaugeMetricFamily("arena_healthy", "1 if /healthz says ok.", not problem_of(service))
        yield GaugeMetricFamily("arena_round", "The ladder's round, from 1.", service.round.number)
        yield GaugeMetricFamily("arena_teams", "Teams that have been added.", teams)
        yield GaugeMetricFamily("arena_disk_free_bytes", "Free space for the results.", free)

        counts = count_by_state(registry)
        submissions = GaugeMetricFamily("arena_submissions", "All submissions.", labels=["state"])
        for state in SubmissionState:
            submissions.add_metric([state], counts.get(state, 0))
        yield submissions

        matches = GaugeMetricFamily("arena_ladder_matches", "Rated matches.", labels=["board"])
        resting = GaugeMetricFamily("arena_ladder_resting", "1 if at rest.", labels=["board"])
        for name, board in service.ladder.leaderboards.items():
            matches.add_metric([name], board.matches)
            resting.add_metric([name], board.resting)
        yield from (matches, resting)
