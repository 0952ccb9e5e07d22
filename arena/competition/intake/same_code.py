"""Finds teams that have sent the same code.

A fingerprint covers the contents of a bot's files. It ignores their names, white space, bot.toml,
notes, and the files that `arena new` wrote. So it finds plain copies, and not rewritten ones.
"""

import codecs
import io
import logging
import string
import tarfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from hashlib import blake2b
from pathlib import Path, PurePosixPath
from typing import IO

from arena.competition.intake.kept import archive_of
from arena.competition.registry import submissions as stored
from arena.competition.registry.records import Submission, SubmissionState
from arena.competition.registry.registry import Registry
from arena.competition.rules.rounds import Round
from arena.devtools import scaffold
from arena.packages.manifest import FILE_NAME
from engine.errors import ArenaError
from engine.game import Game

_NOTES = ".md", ".txt", ".pdf"
_WHITE_SPACE = string.whitespace.encode()
_CHUNK = 1 << 20

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SameCode:
    submissions: Sequence[Submission]
    """All those that hold this code, the earliest first."""

    @property
    def teams(self) -> dict[str, int]:
        """The number of each team's first submission of it."""
        first: dict[str, int] = {}
        for submission in self.submissions:
            first.setdefault(submission.package.name, submission.number)
        return first

    def __str__(self) -> str:
        sent = (f"{team} (submission {number})" for team, number in self.teams.items())
        return f"These teams sent the same code, in this order: {', '.join(sent)}."


def find_same_code(registry: Registry, rounds: Iterable[Round]) -> list[SameCode]:
    """Returns each piece of code that several teams have sent, the oldest first."""
    marks = stored.fingerprints(registry)
    games = {board.game for round in rounds for board in round.config.boards}
    sent = defaultdict[str, list[Submission]](list)
    for submission in stored.of_all_teams(registry):
        files = submission.package.files
        # The submissions of an earlier release have no stored fingerprint.
        if files not in marks and submission.state is SubmissionState.QUALIFIED:
            archive = archive_of(registry, submission)
            marks[files] = _fingerprint(archive, games) if archive else ""
        if mark := marks.get(files):
            sent[mark].append(submission)
    return [same for same in map(SameCode, sent.values()) if len(same.teams) > 1]


def warn_of_same_code(found: Iterable[SameCode]) -> None:
    """Logs one warning for each set of teams, which names the newest code that they share."""
    for same in {frozenset(same.teams): same for same in found}.values():
        logger.warning("%s", same)


def note_submission(registry: Registry, submission: Submission, games: Collection[Game]) -> None:
    """Stores the fingerprint of a new submission, and warns if another team has sent its code."""
    if (archive := archive_of(registry, submission)) is None:
        return
    mark = _fingerprint(archive, games)
    stored.record_fingerprint(registry, submission.package.files, mark)
    if mark and len((same := SameCode(stored.with_fingerprint(registry, mark))).teams) > 1:
        warn_of_same_code([same])


def _fingerprint(archive: Path, games: Collection[Game]) -> str:
    """Returns the empty string if the archive holds nothing of the team's own."""
    digests, suffixes = set(), set()
    with tarfile.open(archive) as tar:
        for entry in tar:
            name = PurePosixPath(entry.name)
            is_ignored = entry.name == FILE_NAME or name.suffix in _NOTES or name.name[0] == "."
            if not is_ignored and (file := tar.extractfile(entry)):
                digests.add(_digest(file))
                suffixes.add(name.suffix)
    games = {*games, scaffold.default_game()}
    digests.discard(_digest(io.BytesIO()))
    for protocol, languages in scaffold.STARTERS.items():
        for language, main_file in languages.items():
            if PurePosixPath(main_file).suffix in suffixes:
                digests.difference_update(*(_starter(language, game, protocol) for game in games))
    return blake2b(b"".join(sorted(digests)), digest_size=16).hexdigest() if digests else ""


@cache
def _starter(language: str, game: Game, protocol: str) -> frozenset[bytes]:
    try:
        files = scaffold.project("starter", language, game, protocol)
    except ArenaError:  # A game that ships no .proto file has no starter.
        return frozenset()
    return frozenset(_digest(io.BytesIO(content)) for content in files.values())


def _digest(file: IO[bytes]) -> bytes:
    digest = blake2b(digest_size=16)
    for chunk in iter(partial(file.read, _CHUNK), b""):
        digest.update(chunk.removeprefix(codecs.BOM_UTF8).translate(None, _WHITE_SPACE))
    return digest.digest()
