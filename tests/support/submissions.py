"""Stores submissions with real files as the service does, but with no check and no process."""

import secrets
import shutil
import time
from dataclasses import replace

from arena.competition.intake.kept import keep_failed
from arena.competition.intake.same_code import note_submission
from arena.competition.registry import submissions
from arena.competition.registry.records import SubmissionState
from arena.packages.archive import ArchiveStore
from tests.support.competition import MANIFEST


def send(
    registry,
    team,
    files,
    *,
    passes=True,
    received=None,
    round=1,
    failed_size=1 << 20,
    games=(),
    terms=None,
    round_is_chosen=False,
):
    """`files` is {name: text or bytes}. It gets a bot.toml if it has none."""
    files = {"bot.toml": MANIFEST} | files
    upload = registry.folder / "uploads" / secrets.token_hex(8)
    archives = ArchiveStore(upload / "bot")
    contents = {
        name: text.encode() if isinstance(text, str) else text for name, text in files.items()
    }
    package = replace(archives.add_files(contents), name=team)
    submission = submissions.add(
        registry,
        package,
        upload.name,
        received or time.time(),
        round,
        round_is_chosen=round_is_chosen,
    )
    note_submission(registry, submission, games)
    if passes:
        ArchiveStore(registry.folder / "bots").copy_from(archives, package)
    else:
        keep_failed(registry, submission, failed_size)
    state = SubmissionState.QUALIFIED if passes else SubmissionState.FAILED
    submission = replace(
        submission, state=state, terms=terms, report="Passed" if passes else "It crashed"
    )
    submissions.record_verdict(registry, submission)
    shutil.rmtree(upload)
    return submission
