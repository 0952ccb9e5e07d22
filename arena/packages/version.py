"""One version of a bot."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Protocol

from arena.packages.manifest import Manifest
from bots import builtin
from engine.catalog import find_game
from engine.program.game import ProgramGame

RUN_BUILT_IN = ["-m", "bots.builtin"]
"""Python's arguments that start a built-in bot. The bot's name follows them."""


class Packed(Protocol):
    """A version of a bot or of a game, as far as its archive goes."""

    @property
    def name(self) -> str: ...

    @property
    def files(self) -> str: ...


@dataclass(frozen=True)
class BotVersion:
    """A version of a bot, with the name that it plays under. Its files are in an archive."""

    name: str
    manifest: Manifest
    files: str
    """The hash of its files, which names their archive."""
    params: Mapping[str, str] = field(default_factory=dict)
    source: str = field(default="", compare=False)
    """The file or folder that the user named. It is empty for a built-in or an uploaded bot."""
    variables: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The organiser's variables that it gets. They are secret, and no part of the version."""
    from_competition: bool = field(default=False, compare=False)
    """Whether a team sent it, so that the user has no reason to trust it."""
    env_files: tuple[str, ...] = field(default=(), compare=False)
    """The .env files that were left out when it was packed, which its author is told."""

    @cached_property
    def version(self) -> str:
        """The hash of its files and parameters."""
        identity = json.dumps([self.files, sorted(self.params.items())])
        # A leading letter keeps a spreadsheet from reading "123e456" as a number.
        return "v" + blake2b(identity.encode(), digest_size=6).hexdigest()

    @property
    def key(self) -> str:
        """NAME@VERSION, which is how commands refer to it."""
        return f"{self.name}@{self.version}"

    @property
    def source_folder(self) -> str:
        """The folder in which its author has its files, for paths in tracebacks."""
        return os.path.dirname(self.source) if self.source.endswith(".py") else self.source

    @cached_property
    def built_in(self) -> str:
        """The name of the built-in bot that this runs, or the empty string."""
        *command, name = self.manifest.run
        return name if command[-2:] == RUN_BUILT_IN else ""

    def plays(self, board: str) -> bool:
        return self.unfit(board) is None

    def unfit(self, board: str) -> str | None:
        """A sentence that says why the bot does not play a board, or None if it does."""
        game_id = board.partition(":")[0]
        if (games := self.manifest.games) and game_id not in games:
            return f"{self.name} doesn't play {game_id}, only: {', '.join(games)}."
        if self.manifest.protocol == "text" and not isinstance(find_game(game_id), ProgramGame):
            return (
                f'{self.name} doesn\'t play {game_id}: protocol = "text" is only for a game that '
                "is a program. Name that game's folder."
            )
        if self.built_in == "greedy" and self.params and game_id != "dice":
            return f"{self.name} doesn't play {game_id} with parameters. They are for dice."
        if reason := builtin.unfit(self.built_in, board):
            return f"{self.name} doesn't play {board}: {reason}."
        return None
