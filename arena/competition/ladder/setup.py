"""Makes each round's ladder ready when the service starts."""

import logging
import time
from collections.abc import Sequence

from arena.competition.ledger import Ledger
from arena.competition.registry import log
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.registry.rounds import record_progress, record_terms, recorded_rounds
from arena.competition.registry.served_file import add_served_games
from arena.competition.registry.submissions import fill_in_terms
from arena.competition.rules.rounds import Round, current_round, rounds_in_file, terms_of
from arena.config.competition import Competition
from arena.config.layout import ARCHIVES, OLD_LADDERS, REGISTRY
from arena.store.settings import SettingsMismatch, check_before_writing, save_or_check_settings
from arena.store.writer import write

logger = logging.getLogger(__name__)


def rounds_to_serve(config: Competition) -> list[Round]:
    """Returns the rounds as the service will play them. It writes nothing."""
    in_file = rounds_in_file(config)
    if not (config.out / REGISTRY).exists():
        return in_file
    add_served_games(registry := Registry(config.out))
    rounds, ledger = [], Ledger.of(registry, config)
    for new, old in zip(in_file, ledger.rounds, strict=True):
        if old.is_over(ledger.now) and old.terms != new.terms:
            logger.info("%s is over, so it keeps the games and limits that it had.", old)
        rounds.append(old if old.is_over(ledger.now) else new)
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
    known = recorded_rounds(Registry(config.out)) if (config.out / REGISTRY).exists() else {}
    current = current_round(rounds, time.time()).number
    return [round for round in rounds if round.number >= current or round.number not in known]


def set_up_ladders(config: Competition, registry: Registry, rounds: Sequence[Round]) -> None:
    """Stores the rounds' settings. A ladder that was played with other settings starts afresh."""
    registry.set_metadata(MetadataKey.DEFAULTS, config.defaults)
    known, ledger = recorded_rounds(registry), Ledger.of(registry, config)
    for round in rounds_to_set_up(config, rounds):
        if mismatch(round):
            # The terms of checks that an earlier release made are not known, but are not these.
            fill_in_terms(registry, "unknown")
            _end_ladder(registry, round)
        with write(round.folder) as store:
            if ledger.rounds[round.number - 1].terms != round.terms and not store.has_matches():
                store.clear()  # Its boards have changed, and its bots must qualify again.
            save_or_check_settings(store, round.config, round.config.boards)
        if not (round.is_over(ledger.now) and round.number in known):
            record_terms(registry, round.number, round.name, terms_of(round.config))
        fill_in_terms(registry, round.terms)
    record_progress(registry, [round.name for round in rounds], ledger.current.number)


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
