"""Where the attempts at a round's final are kept, and the link to the one that is published."""

import logging
from pathlib import Path

from arena.competition.registry.records import Attempt, FinalState
from arena.competition.rules.rounds import Round
from arena.config.layout import ATTEMPTS
from arena.store.writer import archive_folder

logger = logging.getLogger(__name__)


def attempt_folder(round: Round, attempt: Attempt) -> Path:
    """A final of competition format 4 is in `final/` itself, until `clear_link` moves it."""
    folder = _own_folder(round, attempt)
    return (
        round.final_folder if attempt.state is FinalState.OVER and not folder.exists() else folder
    )


def clear_link(round: Round, published: Attempt | None) -> None:
    """Moves away any real folder that is where the link belongs. Nothing is deleted."""
    place = round.final_folder
    if place.is_symlink() or not place.is_dir():
        return
    if published and attempt_folder(round, published) == place:
        (round.folder / ATTEMPTS).mkdir(exist_ok=True)
        place.rename(_own_folder(round, published))
    elif renamed := archive_folder(place):
        logger.info('"%s" was not the published final. It is now "%s".', place, renamed)


def link(round: Round, published: Attempt) -> None:
    """Points `final/` at the attempt in one step, so that a reader finds the old or the new one."""
    draft = round.final_folder.with_name(".final")
    draft.unlink(missing_ok=True)
    draft.symlink_to(_own_folder(round, published).relative_to(round.folder))
    draft.replace(round.final_folder)


def _own_folder(round: Round, attempt: Attempt) -> Path:
    return round.folder / ATTEMPTS / str(attempt.id)
