"""Joins a bot that speaks text to the dialect that its bot.toml names."""

from functools import partial

from arena.packages.version import BotVersion
from arena.worker.notes import note_cleaner
from engine.dialects import DIALECTS
from engine.referee.pipes import PipeBot
from engine.referee.process import Launch
from engine.referee.stream import Trace


def pipe_bot(bot: BotVersion, launch: Launch, trace: Trace | None = None) -> PipeBot | None:
    """Returns None for a bot that speaks gRPC."""
    if (dialect := DIALECTS.get(bot.manifest.protocol)) is None:
        return None
    new_dialect = partial(dialect, bot.params, bot.manifest.reads)
    return PipeBot(bot.name, new_dialect, launch, note_cleaner(bot.variables), trace)
