"""Runs a competition: the services on this thread's event loop, and the ladder on another."""

import asyncio
import logging
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path

from arena.competition import preflight
from arena.competition.context import ServiceContext
from arena.competition.grpc_server import serve_grpc
from arena.competition.ladder import Ladder
from arena.competition.listener import Listener
from arena.competition.operations import Operations
from arena.competition.registry import MetadataKey, Registry
from arena.competition.remote_bots import RemoteBots
from arena.competition.submissions import SubmissionQueue
from arena.competition.web.server import serve_pages
from arena.config.address import Address
from arena.config.competition import Competition
from arena.config.toml import decode
from arena.dispatch.start import open_dispatcher, validate_settings
from arena.hosting.host import check_sandbox
from arena.packages.resolve import open_resolver
from arena.store.settings import check_before_writing, save_or_check_settings
from arena.store.versions import resolve_version
from arena.store.writer import write
from arena.tournament.entrants import pack_entries

_THREADS = 64
"""With the default number, a few large uploads could delay every build and query."""

logger = logging.getLogger(__name__)


def serve(config: Competition, file: Path) -> None:
    """Returns after SIGTERM or SIGINT, once the matches in progress are stored."""
    config = config.model_copy(update={"out": config.out.absolute()}).with_hidden_paths()
    validate_settings(config)
    check_sandbox(config.hosting)  # Checks and remote bots' opponents run here, cluster or not.
    with ExitStack() as stack:
        resolver = stack.enter_context(open_resolver(partial(resolve_version, config.out)))
        house_bots = pack_entries(resolver, config.bots, file)
        preflight.check_house_bots(config, house_bots)
        # Clients that connect from now on wait until the service is ready.
        grpc_port = stack.enter_context(Listener(Address.parse(config.listen), "--listen"))
        web = config.web_address
        web_port = stack.enter_context(Listener(web, "--web")) if web else None
        check_before_writing(config, config.boards)
        store = stack.enter_context(write(config.out))
        registry = Registry(config.out, create=True)
        preflight.check_names(registry, house_bots)
        worker_settings = save_or_check_settings(store, config, config.boards)
        loop = stack.enter_context(asyncio.Runner())
        loop.get_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        shown = {key for key, version in store.versions().items() if version.shown}
        new = [bot for bot in house_bots if bot.key not in shown]
        loop.run(preflight.qualify_house_bots(config, worker_settings, new, resolver.archives))
        store.register_versions(new, resolver.archives)
        registry.set_metadata(MetadataKey.HOUSE_BOTS, [bot.name for bot in house_bots])
        registry.set_metadata(
            MetadataKey.FILE, [str(file.absolute()), decode(file.read_bytes(), str(file))]
        )

        anchor = preflight.anchor_for(config, house_bots)
        dispatcher = stack.enter_context(
            open_dispatcher(store, config, worker_settings, config.boards, "ladder")
        )
        ladder = Ladder(config, store, registry, dispatcher, house_bots, anchor)
        ladder.wait_for_workers()
        service = ServiceContext(config, worker_settings, registry, ladder, store.archives)
        loop.run(_run(service, anchor, grpc_port, web_port))
    logger.info("Stopped. Run the same command to resume.")


async def _run(
    service: ServiceContext,
    anchor: tuple[str, float],
    grpc_port: Listener,
    web_port: Listener | None,
) -> None:
    config, ladder = service.config, service.ladder
    signals: asyncio.Queue[None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)
    submission_queue, remote_bots = SubmissionQueue(service), RemoteBots(service)
    operations = Operations(service, submission_queue)
    playing = asyncio.create_task(asyncio.to_thread(ladder.run))
    playing.add_done_callback(lambda _: signals.put_nowait(None))
    try:
        async with AsyncExitStack() as stack:
            submission_queue.resume()
            serving = serve_grpc(
                grpc_port, config.tls, operations, remote_bots, ladder.watchdog.check
            )
            await stack.enter_async_context(serving)
            stack.push_async_callback(remote_bots.close)
            stack.push_async_callback(submission_queue.close)
            if web_port:
                await stack.enter_async_context(serve_pages(service, operations, anchor, web_port))
                scheme = "https" if config.tls else "http"
                logger.info("The leaderboards are at %s://%s/", scheme, web_port.address)
            logger.info("Listening on %s%s", grpc_port.address, ", with TLS" if config.tls else "")
            await signals.get()
            service.access.is_stopping = ladder.is_draining = True
            logger.info("Stopping, once the matches in progress are stored.")
            await submission_queue.close()
            give_up_at = time.monotonic() + config.drain_time
            while (ladder.is_playing or remote_bots.tasks) and signals.empty():
                if playing.done() or time.monotonic() > give_up_at:
                    break
                await asyncio.sleep(0.05)
    finally:
        ladder.stop()
        await playing
