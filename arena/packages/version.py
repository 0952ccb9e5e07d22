"""One version of a bot."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b

from arena.packages.manifest import Manifest


@dataclass(frozen=True)
class BotVersion:
    """A bot under the name that it plays by. It is small: the files are in an archive."""

    name: str
    manifest: Manifest
    files: str
    """The hash of its files, which names their archive."""
    params: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def version(self) -> str:
        """The hash of its files and parameters."""
        identity = json.dumps([self.files, sorted(self.params.items())])
        # A leading letter keeps a spreadsheet from reading "123e456" as a number.
        return "v" + blake2b(identity.encode(), digest_size=6).hexdigest()

    @property
    def key(self) -> str:
        """NAME@VERSION, by which commands know it."""
        return f"{self.name}@{self.version}"

    def plays(self, game_id: str) -> bool:
        return not self.manifest.games or game_id in self.manifest.games
