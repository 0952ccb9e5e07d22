"""A healthy service is tested with the backups. These are the ways to be unhealthy."""

import asyncio
from types import SimpleNamespace

from arena.competition.ladder.watchdog import MAX_SECONDS_WITHOUT_PROGRESS, Watchdog
from arena.competition.service import monitoring


def test_a_stalled_ladder_and_a_stopping_service_are_unhealthy(tmp_path):
    clock = SimpleNamespace(now=0.0)
    watchdog, access = Watchdog(lambda: clock.now), SimpleNamespace(is_stopping=False)
    service = SimpleNamespace(ladder=SimpleNamespace(watchdog=watchdog), access=access)
    service.config = SimpleNamespace(out=tmp_path)
    (route,) = (route for route in monitoring.routes(service) if route.path == "/healthz")

    def health():
        response = asyncio.run(route.endpoint(None))
        return f"{response.status_code} {response.body.decode()}"

    clock.now = MAX_SECONDS_WITHOUT_PROGRESS
    assert health().startswith("503 The ladder has stalled")
    watchdog.record_progress()
    assert health() == "200 ok\n"
    access.is_stopping = True
    assert health() == "503 The service is stopping.\n"
