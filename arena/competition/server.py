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

from arena.cluster.fleet import ClusterSettings, open_fleet
from arena.competition import opening
from arena.competition.addresses import Address
from arena.competition.config import Competition
from arena.competition.gate import Gate, ReflectionGuard
from arena.competition.grounds import Grounds, Turns
from arena.competition.guests import Guests
from arena.competition.intake import Intake
from arena.competition.ladder import Ladder
from arena.competition.registry import Note, Registry
from arena.competition.service import SERVICE_NAME, Service
from arena.competition.web import serve_pages
from arena.hosting.host import check_sandbox
from arena.packages.sources import open_sources
from arena.store.kept import find_kept
from arena.store.writer import write
from arena.tomlfile import decode
from arena.tournament.field import pack_entries
from arena.tournament.session import check_venue
from arena.tournament.terms import agree_terms
from engine.errors import Failure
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
    config = config.model_copy(update={"out": config.out.absolute()}).hiding_secrets()
    check_venue(config)
    check_sandbox(config.hosting)  # Checks and remote bots' opponents run here, cluster or not.
    with ExitStack() as stack:
        sources = stack.enter_context(open_sources(partial(find_kept, config.out)))
        house = pack_entries(sources, config.bots, file)
        opening.check_house(config, house)
        # gRPC can't take over a socket, so this one only keeps the port until it is wanted.
        kept = stack.enter_context(opening.listen_on(Address.parse(config.listen), "--listen"))
        web = config.web_address
        listener = stack.enter_context(opening.listen_on(web, "--web")) if web else None
        store = stack.enter_context(write(config.out))
        registry = Registry(config.out, create=True)
        opening.check_names(registry, house)
        conditions = agree_terms(store, config, config.boards)
        loop = stack.enter_context(asyncio.Runner())
        loop.get_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        shown = {key for key, each in store.versions().items() if each.shown}
        new = [bot for bot in house if bot.key not in shown]
        loop.run(opening.qualify_house(config, conditions, new, sources.shelf))
        store.enter(new, sources.shelf)
        registry.keep_note(Note.HOUSE_BOTS, [bot.name for bot in house])
        registry.keep_note(Note.FILE, [str(file.absolute()), decode(file.read_bytes(), str(file))])

        games = {board.game.id for board in config.boards}
        cluster = ClusterSettings(config.ray_address, config.workers, games)
        fleet = stack.enter_context(open_fleet(cluster, conditions, log))
        while fleet.is_starting:
            fleet.wait(0.25)
        store.note_run("ladder", ", ".join(sorted(fleet.enforcement)))
        anchor = opening.anchor_for(config, house)
        ladder = Ladder(config, store, registry, fleet, house, anchor, log)
        gate, trials = Gate(config, registry), Turns(config.checks_at_once)
        grounds = Grounds(config, conditions, registry, gate, ladder, store.shelf, trials, log)
        kept.close()
        loop.run(_run(grounds, anchor, listener))
    log("Stopped. The same command carries on from here.")


async def _run(grounds: Grounds, anchor: tuple[str, float], listener: socket.socket | None) -> None:
    config, ladder = grounds.config, grounds.ladder
    signals: asyncio.Queue[None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)
    intake, guests = Intake(grounds), Guests(grounds)
    server = grpc.aio.server(options=_OPTIONS, interceptors=[ReflectionGuard(grounds.gate)])
    Service(grounds, intake).add_to(server)
    refereeing.Referee(guests.admit).add_to(server)
    await refereeing.add_health_and_reflection(server, [SERVICE_NAME, refereeing.SERVICE_NAME])
    address = _bind(server, config)
    climbing = asyncio.create_task(asyncio.to_thread(ladder.run))
    climbing.add_done_callback(lambda _: signals.put_nowait(None))
    try:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(server.stop, grace=1)
            stack.push_async_callback(guests.close)
            stack.push_async_callback(intake.close)
            intake.resume()
            await server.start()
            if listener and config.web_address:
                await stack.enter_async_context(serve_pages(config, anchor, listener))
                web = Address(config.web_address.host, listener.getsockname()[1])
                grounds.log(f"The leaderboards are at http{'s' * bool(config.tls)}://{web}/")
            grounds.log(f"Listening on {address}{', with TLS' * bool(config.tls)}")
            await signals.get()
            grounds.gate.is_stopping = ladder.is_draining = True
            grounds.log("Stopping, once the matches in progress are stored.")
            await intake.close()
            give_up_at = time.monotonic() + config.drain_time
            while (ladder.is_playing or guests.visits) and signals.empty():
                if climbing.done() or time.monotonic() > give_up_at:
                    break
                await asyncio.sleep(0.05)
            if not climbing.done():
                _exit_soon(grounds.log)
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
        raise Failure(f"Cannot listen on {config.listen}. Name another with --listen.") from None
    return Address(Address.parse(config.listen).host, port)
