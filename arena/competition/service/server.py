"""Runs a competition: the services on this thread's event loop, and the ladder on another."""

import asyncio
import logging
import signal
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, suppress
from pathlib import Path

from arena.competition.finals.upgrade import upgrade
from arena.competition.intake.submissions import SubmissionQueue
from arena.competition.ladder import setup as ladder_setup
from arena.competition.ladder.context import ServiceContext
from arena.competition.ladder.remote_bots import RemoteBots
from arena.competition.ladder.thread import LadderThread
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.registry.rounds import record_progress
from arena.competition.registry.served_file import save_copy
from arena.competition.rules.rounds import Round, current_round
from arena.competition.service import grpc_poller, preflight, starters
from arena.competition.service.grpc_server import serve_grpc
from arena.competition.service.listener import Listener
from arena.competition.service.monitoring import problem_of
from arena.competition.service.timekeeper import Timekeeper
from arena.competition.service.web.server import serve_pages
from arena.competition.team import Operations
from arena.config.address import Address
from arena.config.competition import Competition
from arena.config.layout import ARCHIVES
from arena.dispatch.start import validate_settings
from arena.hosting.host import check_sandbox
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.programs.games import prepare
from arena.store.settings import save_or_check_settings
from arena.store.versions import open_resolver
from arena.store.writer import write
from arena.tournament.entrants import pack_entries

_THREADS = 64
"""With the default number, a few large uploads could delay every build and query."""

logger = logging.getLogger(__name__)


def serve(config: Competition, file: Path, *, new_ladder: bool = False) -> None:
    """Returns after SIGTERM or SIGINT, once the matches in progress are stored.

    With `new_ladder`, a ladder that was played with other settings starts afresh.
    """
    config = config.model_copy(update={"out": config.out.absolute()}).with_hidden_paths()
    validate_settings(config)
    check_sandbox(config.hosting)  # Checks and remote bots' opponents run here, cluster or not.
    for game in config.all_games:
        prepare(game)
    with ExitStack() as stack:
        resolver = stack.enter_context(open_resolver(config.out))
        house_bots = pack_entries(resolver, config.bots, file)
        preflight.check_house_bots(config, house_bots)
        # Clients that connect from now on wait until the service is ready.
        grpc_port = stack.enter_context(Listener(Address.parse(config.listen), "--listen"))
        web = config.web_address
        web_port = stack.enter_context(Listener(web, "--web")) if web else None
        rounds = ladder_setup.rounds_to_serve(config)
        new_rounds = ladder_setup.rounds_to_set_up(config, rounds)
        preflight.check_starts(new_rounds)
        for mismatch in map(ladder_setup.mismatch, new_rounds):
            if mismatch and not new_ladder:
                raise mismatch
        registry = Registry(config.out, create=True)
        preflight.check_names(registry, house_bots)
        upgrade(registry)
        ladder_setup.set_up_ladders(config, registry, rounds)
        loop = stack.enter_context(asyncio.Runner())
        loop.get_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        loop.run(_enter_house_bots(new_rounds, house_bots, resolver.archives))
        for bot in house_bots:
            ArchiveStore(config.out / ARCHIVES).copy_from(resolver.archives, bot)
        registry.set_metadata(MetadataKey.HOUSE_BOTS, [bot.name for bot in house_bots])
        save_copy(registry, file)

        thread = LadderThread(registry, current_round(rounds, time.time()), house_bots)
        stack.enter_context(thread.resources)
        thread.ladder.wait_for_workers()
        service = ServiceContext(config, registry, rounds, thread.ladder)
        loop.run(_Server(service, thread).run(grpc_port, web_port))
    logger.info("Stopped. Run the same command to resume.")


async def _enter_house_bots(
    rounds: Sequence[Round], house_bots: Sequence[BotVersion], archives: ArchiveStore
) -> None:
    """Tries them for the later rounds too, so that no round fails to begin in the night."""
    tried: set[tuple[str, str]] = set()
    for round in rounds:
        with write(round.folder) as store:
            settings = save_or_check_settings(
                store, round.config, round.config.boards, store.pools()
            )
            shown = {key for key, version in store.versions().items() if version.shown}
            new = [bot for bot in house_bots if bot.key not in shown]
            untried = [bot for bot in new if (round.terms, bot.key) not in tried]
            await preflight.qualify_house_bots(round.config, settings, untried, archives)
            tried |= {(round.terms, bot.key) for bot in house_bots}
            store.register_versions(new, archives)


class _Server:
    def __init__(self, service: ServiceContext, thread: LadderThread) -> None:
        self._service = service
        self._thread = thread
        self._submissions, self._remote_bots = SubmissionQueue(service), RemoteBots(service)
        self._signals: asyncio.Queue[None] = asyncio.Queue()
        self._ladders = AsyncExitStack()

    async def run(self, grpc_port: Listener, web_port: Listener | None) -> None:
        service, config = self._service, self._service.config
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop)
        grpc_poller.share_between_loops()
        operations = Operations(service, self._submissions)
        async with self._ladders, AsyncExitStack() as stack:
            self._start_ladder()
            self._submissions.resume()
            serving = serve_grpc(
                grpc_port, config.tls, operations, self._remote_bots, self._is_healthy
            )
            await stack.enter_async_context(serving)
            stack.push_async_callback(self._remote_bots.close)
            stack.push_async_callback(self._submissions.close)
            if web_port:
                await stack.enter_async_context(starters.offering(service))
                await stack.enter_async_context(serve_pages(service, operations, web_port))
                scheme = "https" if config.tls else "http"
                logger.info("The leaderboards are at %s://%s/", scheme, web_port.address)
            logger.info("Listening on %s%s", grpc_port.address, ", with TLS" if config.tls else "")
            timekeeper = Timekeeper(
                service, self._submissions, operations.scoreboard, self._begin_round
            )
            keeping_time = asyncio.create_task(timekeeper.run())
            keeping_time.add_done_callback(lambda task: None if task.cancelled() else self._stop())
            await self._signals.get()
            service.access.is_stopping = service.ladder.is_draining = True
            logger.info("Stopping, once the matches in progress are stored.")
            keeping_time.cancel()
            with suppress(asyncio.CancelledError):
                await keeping_time
            await self._submissions.close()
            await self._thread.drain(
                lambda: bool(self._remote_bots.tasks), lambda: not self._signals.empty()
            )

    def _stop(self) -> None:
        self._signals.put_nowait(None)

    def _is_healthy(self) -> bool:
        return problem_of(self._service) is None

    def _start_ladder(self) -> None:
        self._service.ladder = self._thread.ladder
        self._thread.start(on_failure=self._stop)
        self._ladders.push_async_callback(self._thread.close)
        if self._service.round.name:
            logger.info("The ladder plays %s.", self._service.round)

    async def _begin_round(self, round: Round) -> None:
        """Teams' calls go to the new ladder at once. It plays when the old one has stopped."""
        service, old = self._service, self._thread
        record_progress(service.registry, [each.name for each in service.rounds], round.number)
        new = await asyncio.to_thread(LadderThread, service.registry, round, old.ladder.house_bots)
        new.ladder.is_draining = True
        new.ladder.keep_workers(old.ladder.kept_workers)
        self._thread = new
        self._start_ladder()
        await self._remote_bots.end_round(old.ladder.round)
        await old.drain(lambda: False, lambda: False)
        await old.close()
        new.ladder.is_draining = False
