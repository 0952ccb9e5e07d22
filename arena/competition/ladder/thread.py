"""Opens a round's ladder, and runs it on a thread."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from arena.competition.ladder.ladder import Ladder
from arena.competition.registry.registry import Registry
from arena.competition.rules.rounds import Round
from arena.dispatch.start import open_dispatcher
from arena.packages.version import BotVersion
from arena.store.settings import save_or_check_settings
from arena.store.writer import write


class LadderThread:
    def __init__(self, registry: Registry, round: Round, house_bots: Sequence[BotVersion]) -> None:
        config = round.config
        with ExitStack() as stack:
            store = stack.enter_context(write(round.folder))
            settings = save_or_check_settings(store, config, config.boards, store.pools())
            opening = open_dispatcher(store, config, settings, config.boards, "ladder")
            self.ladder = Ladder(
                round, store, registry, stack.enter_context(opening), house_bots, settings
            )
            self.resources = stack.pop_all()
            """The results folder and the workers."""
        self._playing: asyncio.Task[None] | None = None

    def start(self, on_failure: Callable[[], None]) -> None:
        self._playing = asyncio.create_task(asyncio.to_thread(self.ladder.run))
        self._playing.add_done_callback(
            lambda task: on_failure() if not task.cancelled() and task.exception() else None
        )

    async def drain(self, is_busy: Callable[[], bool], must_end: Callable[[], bool]) -> None:
        """Begins no more matches, and gives those in progress `drain_time` to be stored."""
        assert self._playing is not None
        self.ladder.is_draining = True
        give_up_at = time.monotonic() + self.ladder.round.config.drain_time
        while self.ladder.is_playing or is_busy():
            if must_end() or self._playing.done() or time.monotonic() > give_up_at:
                break
            await asyncio.sleep(0.05)

    async def close(self) -> None:
        """Raises the error that ended the thread, if one did."""
        self.ladder.stop()
        try:
            if self._playing:
                await asyncio.shield(self._playing)
        finally:
            await asyncio.to_thread(self.resources.close)
