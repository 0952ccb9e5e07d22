"""Makes each round's ladder ready when the service starts."""

import logging
from collections.abc import Sequence

from arena.competition import log
from arena.competition.registry import Registry
from arena.competition.rounds import (
    Round,
    current_round,
    load_rounds,
    record_progress,
    record_terms,
    recorded_terms,
    rounds_in_file,
)
from arena.config.competition import Competition
from arena.config.layout import ARCHIVES, NEXT_FINAL, OLD_LADDERS, REGISTRY
from arena.store.settings import SettingsMismatch, check_before_writing, save_or_check_settings
from arena.store.writer import archive_folder, write

logger = logging.getLogger(__name__)


def rounds_to_serve(config: Competition) -> list[Round]:
    """Returns the rounds as the service will play them. It writes nothing."""
    in_file = rounds_in_file(config)
    if not (config.out / REGISTRY).exists():
        return in_file
    rounds = []
    for new, old in zip(in_file, load_rounds(config, Registry(config.out)), strict=True):
        if old.is_frozen and old.terms != new.terms:
            logger.info("%s is over, so it keeps the games and limits that it had.", old)
        rounds.append(old if old.is_frozen else new)
    return rounds


def mismatch(round: Round) -> SettingsMismatch | None:
    """Says how the round's settings differ from those of the matches on its ladder."""
    try:
        check_before_writing(round.config, round.config.boards)
    except SettingsMismatch as error:
        return SettingsMismatch(f"{round.name}: {error}") if round.name else error
    return None


def rounds_to_set_up(config: Competition, rounds: Sequence[Round]) -> list[Round]:
    """The rounds whose ladders will be played, and earlier ones that the service has never seen."""
    known = recorded_terms(Registry(config.out)) if (config.out / REGISTRY).exists() else {}
    current = current_round(rounds).number
    return [round for round in rounds if round.number >= current or round.number not in known]


def set_up_ladders(config: Competition, registry: Registry, rounds: Sequence[Round]) -> None:
    """Stores the rounds' settings. A ladder that was played with other settings starts afresh."""
    known, recorded = recorded_terms(registry), load_rounds(config, registry)
    for round in rounds_to_set_up(config, rounds):
        if mismatch(round):
            # The terms of checks that an earlier release made are not known, but are not these.
            _fill_in_terms(registry, "unknown")
            _end_ladder(registry, round)
        with write(round.folder) as store:
            if recorded[round.number - 1].terms != round.terms and not store.has_matches():
                store.clear()  # Its boards have changed, and its bots must qualify again.
            save_or_check_settings(store, round.config, round.config.boards)
        if not (round.is_frozen and round.number in known):
            record_terms(registry, round)
        _fill_in_terms(registry, round.terms)
    record_progress(registry, rounds, current_round(rounds))


def _fill_in_terms(registry: Registry, terms: str) -> None:
    with registry.transaction() as sql:
        sql.execute("UPDATE submissions SET terms = ? WHERE terms IS NULL", [terms])


def _end_ladder(registry: Registry, round: Round) -> None:
    """Copies the ladder before it empties it, so that an interruption loses nothing."""
    number = max((int(folder.name) for folder in round.old_ladders), default=0) + 1
    folder = round.folder / OLD_LADDERS / str(number)
    with write(round.folder) as store:
        with write(folder) as copy:
            store.sql.backup(copy.sql)
        (folder / ARCHIVES).symlink_to(f"../../{ARCHIVES}")
        store.clear()
    message = f'The ladder of {round} starts afresh. The old one is in "{folder}".'
    logger.info("%s", message)
    log.record(registry, message)
    if not round.is_frozen:  # A rehearsal under the old settings can't be resumed.
        for final in (round.final_folder, round.folder / NEXT_FINAL):
            if renamed := archive_folder(final):
                logger.info('The final that had the old settings is now in "%s".', renamed)
