"""A round's final: a tournament among the teams' entries and the baselines, on deals of its own."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import ClassVar

from arena.competition.entries import entrants, open_reason
from arena.competition.registry import MetadataKey, Registry
from arena.competition.rounds import Round, current_round
from arena.config.competition import Competition, RoundHosting
from arena.config.layout import ARCHIVES, NEXT_FINAL
from arena.config.settings import RunSettings
from arena.config.tournament import MAX_MATCHES, Tournament
from arena.packages.archive import ArchiveStore
from arena.packages.resolve import BotResolver
from arena.packages.variables import set_variables
from arena.packages.version import BotVersion
from arena.report.final_standings import FinalRecord, has_standings, read_record
from arena.store.reader import read, read_if_any
from arena.store.settings import check_before_writing
from arena.store.versions import resolve_version
from arena.store.writer import write
from arena.tournament.entrants import BoardPlan
from arena.tournament.play import TournamentPlan
from engine.errors import BadInput, unknown_name_error


class Final(Tournament):
    pin_workers: ClassVar[bool] = False
    share_cache: ClassVar[bool] = False


def replay_reason(registry: Registry, round: Round, record: FinalRecord) -> str | None:
    """Says why a final must be played again. It need not be for a team that has left."""
    entered = entrants(registry, round).items()
    if changed := [team for team, bot in entered if record.versions.get(team) != bot.version]:
        return f"Entries have changed since the final: {', '.join(changed)}. Run it again."
    if record.is_rehearsal:
        return "The final was played before every submission was in. Run it again."
    return None


def has_opponents(registry: Registry, round: Round) -> bool:
    """Whether the round has a team's bot, and another bot for it to play in the final."""
    teams = len(entrants(registry, round))
    return teams > 0 and teams + len(round.config.final.baselines) > 1


def is_due(registry: Registry, round: Round) -> bool:
    """Whether the round's entries are all in, and its final has not been played among them."""
    if not round.is_past_deadline or open_reason(registry, round):
        return False
    record = read_record(round.final_folder)
    is_needed = record is None or replay_reason(registry, round, record) is not None
    return is_needed and has_opponents(registry, round)


def usual_round(registry: Registry, rounds: Sequence[Round], *, rehearsal: bool) -> Round:
    """The round whose final is meant if the organiser names none."""
    past = [round for round in rounds if round.is_past_deadline]
    if len(rounds) > 1 and (due := [round for round in past if is_due(registry, round)]):
        return due[0]
    return past[-1] if past and not rehearsal else current_round(rounds)


def unfinished_round(registry: Registry, rounds: Sequence[Round]) -> Round:
    """The first round that is open or is waiting for its final, or else the last."""
    for round in rounds:
        if not round.is_past_deadline or open_reason(registry, round) or is_due(registry, round):
            return round
    return rounds[-1]


def prepare_final(
    config: Competition, registry: Registry, round: Round, matches: int | None, *, fresh: bool
) -> TournamentPlan:
    """Plans the final. A published one is played again in a copy, which `publish_final` takes.

    `matches` is the total for each board, in place of the file's number for each team.
    """
    teams = list(entrants(registry, round).values())
    if not teams:
        raise BadInput("No team has a qualified bot, so there is no final. See: arena team list")
    bots = [*teams, *_baselines(registry, round)]
    settings = final_settings(config, round)
    if not fresh:
        check_before_writing(settings, round.config.boards)
    if has_standings(round.final_folder):
        settings = settings.model_copy(update={"out": round.folder / NEXT_FINAL})
        if not fresh:
            _copy_unless_begun(round.final_folder, settings.out)
    if settings.out.exists():  # A team may have been disqualified since the last run.
        with write(settings.out) as store:
            names = {stored.package.name for stored in store.versions().values()}
            store.withdraw(names - {bot.name for bot in bots})
    resolver = BotResolver(
        ArchiveStore(config.out / ARCHIVES), partial(resolve_version, config.out)
    )
    return TournamentPlan(settings, _plan_boards(round.config, teams, bots, matches), resolver)


def final_settings(config: Competition, round: Round) -> Final:
    """The final has the ladder's settings but not its secret, since teams have seen those deals.

    It keeps no notes, because its folder is published.
    """
    with read(round.folder) as ladder:
        whole = config.with_sandbox(ladder.settings()["sandbox"]).with_hidden_paths()
    hosting = {name: getattr(round.config.hosting, name) for name in RoundHosting.model_fields}
    keys = {name: getattr(whole, name) for name in RunSettings.model_fields}
    keys |= asdict(round.config.limits) | {"hosting": whole.hosting.model_copy(update=hosting)}
    return Final().model_copy(
        update=keys | {"out": round.final_folder, "seed": None, "notes": False}
    )


def _copy_unless_begun(published: Path, folder: Path) -> None:
    with read_if_any(folder) as begun:
        if begun:
            return
    with read(published) as source, write(folder) as copy:
        source.sql.backup(copy.sql)


def _baselines(registry: Registry, round: Round) -> list[BotVersion]:
    """Returns the organiser's bots in the versions that played on the round's ladder."""
    names = registry.get_metadata(MetadataKey.HOUSE_BOTS) or []
    variables = {name: entry.env for name, entry in zip(names, round.config.bots, strict=False)}
    teams = {team.name for team in registry.teams()}
    with read(round.folder) as ladder:
        shown = (bot.package for bot in ladder.versions().values() if bot.shown)
        house_bots = {bot.name: bot for bot in shown if bot.name not in teams}
    wanted = dict.fromkeys(round.config.final.baselines)
    for name in wanted.keys() - house_bots.keys():
        unknown = unknown_name_error("bot of yours on the ladder called", name, house_bots)
        raise BadInput(f"final: baselines: {unknown}")
    return [set_variables(house_bots[name], variables.get(name, ())) for name in wanted]


def _plan_boards(
    config: Competition,
    teams: Sequence[BotVersion],
    field: Sequence[BotVersion],
    matches: int | None,
) -> list[BoardPlan]:
    plans = []
    for board in config.boards:
        if any(bot.plays(board.name) for bot in teams):
            bots = [bot for bot in field if bot.plays(board.name)]
            total = config.final.matches * len(bots) // min(len(board.slots), len(bots))
            plans.append(BoardPlan(board, bots, min(matches or total, MAX_MATCHES)))
    return plans
