"""Works out which attempts at a round's final are to be played, and plays one."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import ClassVar, NamedTuple

from arena.competition.finals.folders import attempt_folder
from arena.competition.ledger import Ledger
from arena.competition.registry import finals, submissions
from arena.competition.registry.records import Attempt, FinalKind, FinalState, FinalTerms, Flaw
from arena.competition.registry.registry import MetadataKey
from arena.competition.rules.finals import final_terms, late_entry, resumes
from arena.competition.rules.rounds import Round
from arena.config.layout import ARCHIVES
from arena.config.settings import RunSettings
from arena.config.tournament import MAX_MATCHES, Tournament
from arena.dispatch.dispatcher import RunStats
from arena.packages.archive import ArchiveStore
from arena.packages.resolve import BotResolver
from arena.packages.variables import set_variables
from arena.packages.version import BotVersion
from arena.starts.pool import Pools
from arena.store.reader import read, read_if_any
from arena.store.versions import resolve_version
from arena.store.writer import archive_folder
from arena.tournament.entrants import BoardPlan
from arena.tournament.play import TooFewBots, TournamentOutcome, TournamentPlan, play_tournament
from arena.tournament.run import ProgressListener
from engine.errors import BadInput, unknown_name_error
from engine.game import Board


class Final(Tournament):
    is_competition: ClassVar[bool] = True
    keeps_counters: ClassVar[bool] = False


class PlayedAttempt(NamedTuple):
    attempt: Attempt
    plan: TournamentPlan
    outcome: TournamentOutcome


def missing_attempts(
    ledger: Ledger,
    round: Round,
    *,
    rehearsal: bool = False,
    fresh: bool = False,
    mended: Sequence[Flaw] = (Flaw.NO_MATCHES_LEFT,),
    total: int | None = None,
) -> list[Attempt]:
    """What is still to be played. An attempt with one of the `mended` flaws is played again."""
    entries, final = ledger.entries(round), ledger.final(round)
    terms = final_terms(round)
    whole = partial(Attempt, round=round.number, terms=terms, entries=entries, total=total)
    if rehearsal:
        return [whole(kind=FinalKind.REHEARSAL)]
    unfinished = _unfinished(ledger, round)
    is_begun = unfinished is not None and unfinished.kind is FinalKind.REAL
    if fresh or is_begun or final is None or ledger.flaw(final, final.real) in mended:
        return [whole(kind=FinalKind.REAL)]
    counting = ledger.counting(round).items()
    flawed = [team for team, each in counting if each.joins and ledger.flaw(final, each) in mended]
    late = {*final.unplayed(entries), *flawed} & entries.keys()
    return [late_entry(final, team, entries[team]) for team in sorted(late)]


def is_due(ledger: Ledger, round: Round) -> bool:
    """Whether the round's entries are all in, and some of them have yet to play in its final."""
    if not round.is_over(ledger.now) or ledger.open_reason(round):
        return False
    return ledger.has_opponents(round) and bool(missing_attempts(ledger, round))


def resumed(ledger: Ledger, round: Round, wanted: Attempt) -> Attempt | None:
    """The unfinished attempt, if it is the wanted one."""
    unfinished = _unfinished(ledger, round)
    return unfinished if unfinished and resumes(unfinished, wanted, ledger.disqualified) else None


def begin(ledger: Ledger, round: Round, wanted: Attempt, *, fresh: bool) -> Attempt:
    """Returns the unfinished attempt if it is the wanted one, and otherwise stores a new one."""
    if not wanted.entries:
        raise BadInput("No team has a qualified bot, so there is no final. See: arena team list")
    if not fresh and (unfinished := resumed(ledger, round, wanted)):
        return unfinished
    attempt = finals.begin(ledger.registry, wanted)
    # A registry that was restored by itself gives out the id of a folder that it does not know.
    archive_folder(attempt_folder(round, attempt))
    return attempt


def plan_attempt(ledger: Ledger, round: Round, attempt: Attempt) -> tuple[TournamentPlan, set[str]]:
    """Also returns the teams that are left out. A team joins them if it is disqualified in play."""
    registry, folder, final = ledger.registry, attempt_folder(round, attempt), ledger.final(round)
    real = final.real if final and attempt.joins else None
    entries = {**(real.played if real else {}), **attempt.entries}
    left_out = registry.disqualified() & entries.keys()
    numbers = {team: entry.number for team, entry in entries.items() if team not in left_out}
    teams = [sent.package for sent in submissions.numbered(registry, numbers).values()]
    source = attempt_folder(round, real) if real else folder
    bots = [*teams, *_baselines(ledger, round, attempt.terms, source)]

    def stopped() -> list[str]:
        left_out.update(registry.disqualified() & entries.keys())
        return [bot.key for bot in teams if bot.name in left_out]

    settings = final_settings(ledger, round, attempt.terms, folder)
    boards = _plan_boards(round, attempt, bots, source)
    whole_time = None if attempt.joins else attempt.terms.max_time
    resolver, pools = stored_bots(ledger), played_pools(source)
    return TournamentPlan(settings, boards, resolver, stopped, pools, whole_time), left_out


def play_attempt(
    ledger: Ledger, round: Round, attempt: Attempt, progress: ProgressListener
) -> PlayedAttempt:
    """Plays what is missing of the attempt. A team that is disqualified meanwhile plays no more."""
    plan, left_out = plan_attempt(ledger, round, attempt)
    try:
        outcome = play_tournament(plan, progress)
    except TooFewBots:
        bots = len(attempt.entries.keys() - left_out) + len(attempt.terms.baselines)
        if (not attempt.joins and bots < 2) or _has_every_bot_failed(plan):
            raise
        outcome = TournamentOutcome(RunStats(), False, None, False)  # The standings say why.
    changes = {"left_out": frozenset(left_out & attempt.entries.keys()), "state": FinalState.OVER}
    return PlayedAttempt(attempt.model_copy(update=changes), plan, outcome)


def describe(attempt: Attempt, round: Round) -> str:
    return {
        FinalKind.REHEARSAL: f"a rehearsal of the final of {round}",
        FinalKind.REAL: f"the final of {round}",
        FinalKind.LATE_ENTRY: f"the late entry of {', '.join(attempt.entries)} in {round}",
    }[attempt.kind]


def describe_cancelled(folder: Path) -> str:
    """Says which bots were seated in the groups that a fault of the game has cancelled."""
    with read(folder) as store:
        lineups, faults = {lineup.id: lineup for lineup in store.lineups()}, store.game_faults()
    seated = Counter(
        key.rpartition("@")[0] for each in faults for key in {*lineups[each.match.lineup].members}
    )
    counts = ", ".join(f"{name} in {groups:,}" for name, groups in seated.most_common())
    return (
        f"The game failed in {len(faults):,} of the final's groups. A bot that knows such a bug "
        f"can cancel its losses, and these were seated: {counts}. "
        "Fix the game, and run `arena final` to play again on new deals."
    )


def final_settings(ledger: Ledger, round: Round, terms: FinalTerms, folder: Path) -> Final:
    """A final has the ladder's settings but not its secret, since teams have seen those deals.

    It keeps no notes or counters, because its matches are published.
    """
    with read(round.folder) as ladder:
        config = round.config.with_sandbox(ladder.settings()["sandbox"])
    config = config.model_copy(update={"out": ledger.registry.folder}).with_hidden_paths()
    keys = {name: getattr(config, name) for name in RunSettings.model_fields}
    keys |= vars(round.config.final_starts) | {"clock": None, "adjudicate": None}
    others = (each.config.with_hidden_paths().hosting.hidden for each in ledger.rounds)
    hosting = terms.hosting | {
        "hidden": tuple(dict.fromkeys(chain(config.hosting.hidden, *others)))
    }
    keys |= terms.limits | {"hosting": config.hosting.model_copy(update=hosting)}
    return Final().model_copy(update=keys | {"out": folder, "seed": None, "notes": False})


def played_pools(folder: Path) -> Pools | None:
    """A final keeps the openings and maps of its first match, whatever becomes of the files."""
    with read_if_any(folder) as store:
        return store.pools() if store and store.has_matches() else None


def as_played(board: Board, folder: Path) -> Board:
    """A final keeps the version of a program that its first match had, whatever is edited later."""
    with read_if_any(folder) as store:
        is_kept = store and store.has_matches() and store.program(board.name)
        return store.board(board.name) if store and is_kept else board


def stored_bots(ledger: Ledger) -> BotResolver:
    folder = ledger.registry.folder
    return BotResolver(ArchiveStore(folder / ARCHIVES), partial(resolve_version, folder))


def _unfinished(ledger: Ledger, round: Round) -> Attempt | None:
    return next((each for each in ledger.attempts(round) if each.state is FinalState.PLAYING), None)


def _has_every_bot_failed(plan: TournamentPlan) -> bool:
    """Then the machine may be at fault, so the attempt gives no points and is tried again."""
    with read(plan.config.out) as store:
        failed = {(each.board, each.bot) for each in store.exclusions()}
    tried = {(each.board.name, bot.key) for each in plan.boards for bot in each.bots}
    return bool(tried) and tried <= failed


def _baselines(
    ledger: Ledger, round: Round, terms: FinalTerms, played_in: Path
) -> list[BotVersion]:
    """The organiser's bots, in the versions that have played in a folder or else on a ladder."""
    names = ledger.registry.get_metadata(MetadataKey.HOUSE_BOTS) or []
    variables = {name: entry.env for name, entry in zip(names, round.config.bots, strict=False)}
    found: dict[str, BotVersion] = {}
    # A bot that was added after the deadline is only on the ladders of later rounds.
    for folder in (*(each.folder for each in ledger.rounds), round.folder, played_in):
        with read_if_any(folder) as store:
            shown = (bot.package for bot in store.versions().values() if bot.shown) if store else ()
            found |= {bot.name: bot for bot in shown if bot.name not in ledger.teams}
    for name in set(terms.baselines) - found.keys():
        unknown = unknown_name_error("bot of yours on the ladder called", name, found)
        raise BadInput(f"final: baselines: {unknown}")
    return [set_variables(found[name], variables.get(name, ())) for name in terms.baselines]


def _plan_boards(
    round: Round, attempt: Attempt, field: Sequence[BotVersion], played_in: Path
) -> list[BoardPlan]:
    """A late entry runs a gauntlet, with as many matches as each team of the field had."""
    plans = []
    for today in round.config.model_copy(update={"games": tuple(attempt.terms.weights)}).boards:
        board = as_played(today, played_in)
        bots = [bot for bot in field if bot.plays(board.name)]
        if own := frozenset(bot.key for bot in bots if bot.name in attempt.entries):
            seated = min(len(board.slots), len(bots))
            total = attempt.total or attempt.terms.matches * len(bots) // seated
            if attempt.joins and attempt.terms.max_time:
                with read(played_in) as store:
                    total = sum(map(store.count, store.lineups(board.name))) or total
            if attempt.joins:
                plans.append(BoardPlan(board, bots, max(total * seated // len(bots), 1), own))
            else:
                plans.append(BoardPlan(board, bots, min(total, MAX_MATCHES)))
    return plans
