"""Runs a competition: the services on this thread's event loop, and the ladder on another."""

import asyncio
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path

import grpc

from arena.competition import preflight
from arena.competition.auth import AccessControl, ReflectionGuard
from arena.competition.context import PerTeamSemaphore, ServiceContext
from arena.competition.grpc_api import SERVICE_NAME, CompetitionServicer
from arena.competition.ladder import Ladder
from arena.competition.registry import MetadataKey, Registry
from arena.competition.remote_bots import RemoteBots
from arena.competition.submissions import SubmissionQueue
from arena.competition.web import serve_pages
from arena.config.address import Address
from arena.config.competition import Competition
from arena.config.toml import decode
from arena.dispatch.ray_pool import ClusterSettings, open_ray_pool
from arena.hosting.host import check_sandbox
from arena.packages.resolve import open_resolver
from arena.store.settings import save_or_check_settings
from arena.store.versions import resolve_version
from arena.store.writer import write
from arena.tournament.entrants import pack_entries
from arena.tournament.session import validate_settings
from engine.errors import ArenaError
from engine.referee import service as refereeing

_TIME_TO_CLOSE = 20.0
_THREADS = 64
"""The usual few would let some large uploads hold up every build and query."""
_OPTIONS = (
    *refereeing.SERVER_OPTIONS,
    # A peer that vanishes without a word must not hold one of its team's streams for ever.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    ("grpc.max_connection_idle_ms", 300_000),
)


def serve(config: Competition, file: Path, log: Callable[[str], None]) -> None:
    """Returns after SIGTERM or SIGINT, once what was being played is stored."""
    config = config.model_copy(update={"out": config.out.absolute()}).with_hidden_paths()
    validate_settings(config)
    check_sandbox(config.hosting)  # Checks and remote bots' opponents run here, cluster or not.
    with ExitStack() as stack:
        resolver = stack.enter_context(open_resolver(partial(resolve_version, config.out)))
        house_bots = pack_entries(resolver, config.bots, file)
        preflight.check_house_bots(config, house_bots)
        # gRPC can't take over a socket, so this one only keeps the port until it is wanted.
        kept = stack.enter_context(preflight.listen_on(Address.parse(config.listen), "--listen"))
        web = config.web_address
        listener = stack.enter_context(preflight.listen_on(web, "--web")) if web else None
        store = stack.enter_context(write(config.out))
        registry = Registry(config.out, create=True)
        preflight.check_names(registry, house_bots)
        worker_settings = save_or_check_settings(store, config, config.boards)
        loop = stack.enter_context(asyncio.Runner())
        loop.get_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        shown = {key for key, each in store.versions().items() if each.shown}
        new = [bot for bot in house_bots if bot.key not in shown]
        loop.run(preflight.qualify_house_bots(config, worker_settings, new, resolver.archives))
        store.enter(new, resolver.archives)
        registry.set_metadata(MetadataKey.HOUSE_BOTS, [bot.name for bot in house_bots])
        registry.set_metadata(
            MetadataKey.FILE, [str(file.absolute()), decode(file.read_bytes(), str(file))]
        )

        games = {board.game.id for board in config.boards}
        cluster = ClusterSettings(config.ray_address, config.workers, games)
        fleet = stack.enter_context(open_ray_pool(cluster, worker_settings, log))
        while fleet.is_starting:
            fleet.wait(0.25)
        store.record_run("ladder", ", ".join(sorted(fleet.enforcement)))
        anchor = preflight.anchor_for(config, house_bots)
        ladder = Ladder(config, store, registry, fleet, house_bots, anchor, log)
        access, check_slots = (
            AccessControl(config, registry),
            PerTeamSemaphore(config.checks_at_once),
        )
        service = ServiceContext(
            config, worker_settings, registry, access, ladder, store.archives, check_slots, log
        )
        kept.close()
        loop.run(_run(service, anchor, listener))
    log("Stopped. The same command carries on from here.")


async def _run(
    service: ServiceContext, anchor: tuple[str, float], listener: socket.socket | None
) -> None:
    config, ladder = service.config, service.ladder
    signals: asyncio.Queue[None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)
    submission_queue, remote_bots = SubmissionQueue(service), RemoteBots(service)
    server = grpc.aio.server(options=_OPTIONS, interceptors=[ReflectionGuard(service.access)])
    CompetitionServicer(service, submission_queue).add_to(server)
    refereeing.Referee(remote_bots.admit).add_to(server)
    await refereeing.add_health_and_reflection(server, [SERVICE_NAME, refereeing.SERVICE_NAME])
    address = _bind(server, config)
    climbing = asyncio.create_task(asyncio.to_thread(ladder.run))
    climbing.add_done_callback(lambda _: signals.put_nowait(None))
    try:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(server.stop, grace=1)
            stack.push_async_callback(remote_bots.close)
            stack.push_async_callback(submission_queue.close)
            submission_queue.resume()
            await server.start()
            if listener and config.web_address:
                await stack.enter_async_context(serve_pages(config, anchor, listener))
                web = Address(config.web_address.host, listener.getsockname()[1])
                service.log(f"The leaderboards are at http{'s' * bool(config.tls)}://{web}/")
            service.log(f"Listening on {address}{', with TLS' * bool(config.tls)}")
            await signals.get()
            service.access.is_stopping = ladder.is_draining = True
            service.log("Stopping, once the matches in progress are stored.")
            await submission_queue.close()
            give_up_at = time.monotonic() + config.drain_time
            while (ladder.is_playing or remote_bots.tasks) and signals.empty():
                if climbing.done() or time.monotonic() > give_up_at:
                    break
                await asyncio.sleep(0.05)
            if not climbing.done():
                _exit_soon(service.log)
    finally:
        ladder.stop()
        await climbing


def _exit_soon(log: Callable[[str], None]) -> None:
    """A signal to the whole process group ends Ray too, and calls to it then block for minutes."""

    def exit_now() -> None:
        log("Stopped, without waiting longer for Ray. What is stored is safe.")
        os._exit(0)

    timer = threading.Timer(_TIME_TO_CLOSE, exit_now)
    timer.daemon = True
    timer.start()


def _bind(server: grpc.aio.Server, config: Competition) -> Address:
    try:
        if config.tls:
            pair = config.tls.key.read_bytes(), config.tls.certificate.read_bytes()
            port = server.add_secure_port(config.listen, grpc.ssl_server_credentials([pair]))
        else:
            port = server.add_insecure_port(config.listen)
    except RuntimeError:
        raise ArenaError(f"Cannot listen on {config.listen}. Name another with --listen.") from None
    return Address(Address.parse(config.listen).host, port)
