"""Seeds the bots of a Swiss tournament or a knockout, stores the draw, and plays the bracket."""

import logging
import math
from collections.abc import Iterator, Sequence

from arena.config.bracket import DEFAULT_BEST_OF, MAX_BEST_OF, Elimination
from arena.config.tournament import ScheduleName, Tournament
from arena.schedules.bracket import BracketSchedule
from arena.schedules.round_robin import RoundRobin
from arena.store.draws import Draw, read_draws, save_draws
from arena.store.reader import ResultsReader, read, read_if_any
from arena.store.settings import SettingsMismatch
from arena.tournament.entrants import BoardPlan
from arena.tournament.run import TournamentRun
from engine.chance import Chance
from engine.errors import BadInput
from engine.game import Board, format_board

logger = logging.getLogger(__name__)


def check_brackets(config: Tournament, plans: Sequence[BoardPlan], *, fresh: bool) -> None:
    """Refuses brackets that can't be played, before anything is written."""
    with read_if_any(config.out) as store:
        drawn = _drawn(store, config) if store and not fresh else {}
    for plan in plans:
        board = plan.board.name
        if len(plan.board.slots) < 2:
            raise BadInput(f"{board} has only one side, so two bots can't meet in a tie there.")
        if board in drawn and (changes := list(_changes(drawn[board], config, plan))):
            raise SettingsMismatch(
                f'The bracket of {board} in "{config.out}" was drawn with {"; ".join(changes)}.'
            )
        if config.ratings and board not in drawn:
            if fresh and config.ratings.resolve() == config.out.resolve():
                raise BadInput("--fresh would rename the folder of --ratings. Use another --out.")
            with read(config.ratings) as ratings:
                _rated_as(ratings, plan.board)


def play_brackets(
    run: TournamentRun, config: Tournament, fields: Sequence[tuple[BoardPlan, Sequence[str]]]
) -> None:
    """`fields` has each board with the keys of the bots that qualified for it."""
    drawn = _drawn(run.store, config)
    undrawn = [(plan, field) for plan, field in fields if plan.board.name not in drawn]
    if _seeds_by_playing(config):
        run.play(
            [
                RoundRobin(plan.board, field, plan.matches)
                for plan, field in undrawn
                if plan.seeds is None
            ]
        )
    if run.is_cut_short:
        return
    draws = []
    for plan, field in fields:
        board = plan.board.name
        if board in drawn:
            draws.append(drawn[board])
        elif board in run.stopped_boards:
            continue
        elif len(seeds := _seeds(run.store, config, plan, field)) >= 2:
            draws.append(_draw(config, plan, seeds))
        else:
            logger.warning("%s has no bracket, because too many bots are suspended.", board)
    if config.hidden:
        draws = [draw.model_copy(update={"revealed": draw.revealed or 0}) for draw in draws]
    save_draws(run.store, draws)
    run.play(list(map(BracketSchedule, draws)))


def describe_brackets(config: Tournament, plans: Sequence[BoardPlan]) -> Iterator[str]:
    """Says how large each bracket is if all its bots qualify."""
    for plan in plans:
        draw = _draw(config, plan, [bot.key for bot in plan.bots][: config.top])
        ties = len(draw.seeds) - 1
        if draw.swiss_rounds:
            ties = draw.swiss_rounds * (len(draw.seeds) // 2)
        elif draw.elimination is Elimination.DOUBLE:
            ties = 2 * ties + 1
        yield (
            f"The bracket of {draw.board} has up to {ties:,} ties of {2 * draw.best_of:,} matches, "
            f"so about {2 * ties * draw.best_of:,} in all."
        )
    if _seeds_by_playing(config):
        yield "The other figures are for the round robin that gives the seeds."
    else:
        yield "The other figures are for a round robin of --matches, so scale them to the bracket."


def _drawn(store: ResultsReader, config: Tournament) -> dict[str, Draw]:
    return {draw.board: draw for draw in read_draws(store) if draw.schedule is config.schedule}


def _seeds_by_playing(config: Tournament) -> bool:
    """Whether a round robin comes first, to give the ratings."""
    return not config.ratings and (config.schedule is ScheduleName.KNOCKOUT or bool(config.top))


def _draw(config: Tournament, plan: BoardPlan, seeds: Sequence[str]) -> Draw:
    elimination, rounds = None, None
    if config.schedule is ScheduleName.KNOCKOUT:
        elimination, best_of = config.elimination or Elimination.SINGLE, DEFAULT_BEST_OF
    else:
        rounds = config.swiss_rounds or math.ceil(math.log2(len(seeds)))
        ties = rounds * (len(seeds) // 2)
        best_of = min(math.ceil(plan.matches / 2 / ties), MAX_BEST_OF)
    return Draw(
        board=plan.board.name,
        schedule=config.schedule,
        entered=tuple(sorted(bot.key for bot in plan.bots)),
        seeds=tuple(seeds),
        best_of=config.best_of or best_of,
        elimination=elimination,
        swiss_rounds=rounds,
        top=config.top,
    )


def _changes(stored: Draw, config: Tournament, plan: BoardPlan) -> Iterator[str]:
    wanted = _draw(config, plan, stored.seeds)
    if differing := {key.rpartition("@")[0] for key in {*stored.entered} ^ {*wanted.entered}}:
        yield f"other bots or versions ({', '.join(sorted(differing))})"
    for key in ("best_of", "elimination", "swiss_rounds", "top"):
        if (old := getattr(stored, key)) != (new := getattr(wanted, key)):
            yield f"{key} {old or 'unset'}, not {new or 'unset'}"


def _seeds(
    store: ResultsReader, config: Tournament, plan: BoardPlan, field: Sequence[str]
) -> list[str]:
    """The bots by their ratings. Those that have none follow, in an order that is drawn by lot."""
    board = plan.board
    out = store.excluded(board.name)
    seeds = Chance(store.secret()).shuffled(f"seeds/{board}", sorted({*field} - out))
    if plan.seeds is not None:
        places = {key: place for place, key in enumerate(plan.seeds)}
        seeds = sorted(seeds, key=lambda key: places.get(key, math.inf))
    elif config.ratings:
        with read(config.ratings) as ratings:
            seeds = _by_rating(ratings, _rated_as(ratings, board), seeds)
    elif _seeds_by_playing(config):
        seeds = _by_rating(store, board.name, seeds)
    return seeds[: config.top]


def _rated_as(ratings: ResultsReader, board: Board) -> str:
    """The board's name in another folder, which may keep other defaults."""
    kept = ratings.defaults().get(board.game.id)
    same_rules = format_board(board.game, board.seats, board.options, kept)
    return ratings.board_named(same_rules if same_rules in ratings.boards() else board.name)


def _by_rating(store: ResultsReader, board: str, keys: Sequence[str]) -> list[str]:
    """A version that has no rating takes that of another version of the same bot."""
    from arena.store.columns import rate_board, read_columns  # These import SciPy.

    places: dict[str, int] = {}
    for place, row in enumerate(rate_board(store, read_columns(store, board)).rows):
        if row.rank is not None:
            name = row.bot.removesuffix(f"@{row.version}")
            places[f"{name}@{row.version}"] = place
            places.setdefault(name, place)
    found = {key: places.get(key, places.get(key.rpartition("@")[0], math.inf)) for key in keys}
    if unrated := sorted(key.rpartition("@")[0] for key in keys if found[key] == math.inf):
        logger.warning(
            'These bots have no rating on %s in "%s", so they are seeded last, by lot: %s.',
            *(board, store.folder, ", ".join(unrated)),
        )
    return sorted(keys, key=found.__getitem__)
