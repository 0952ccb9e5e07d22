"""A competition's last stage: a knockout or a Swiss tournament after the last round's final.

It has a results folder of its own, so the final's pages and ratings can't give it away.
"""

from pathlib import Path

from arena.competition.finals.folders import attempt_folder
from arena.competition.finals.play import as_played, final_settings, played_pools, stored_bots
from arena.competition.finals.scoreboard import Scoreboard
from arena.competition.ledger import Ledger
from arena.competition.registry.registry import MetadataKey
from arena.competition.rules.rounds import Round
from arena.config.bracket import DEFAULT_BEST_OF
from arena.config.layout import BRACKET
from arena.config.tournament import ScheduleName
from arena.schedules.bracket import read_bracket
from arena.store.draws import read_draws
from arena.store.reader import read_if_any
from arena.tournament.entrants import BoardPlan
from arena.tournament.play import TournamentPlan
from engine.errors import BadInput
from leaderboards.rating.standings import Placing


def bracket_folder(last: Round) -> Path:
    return last.folder / BRACKET


def seeded_from(ledger: Ledger) -> dict[str, int]:
    """All that a draw depends on: the attempt that gives each team its place in the last final."""
    return {team: attempt.id for team, attempt in ledger.counting(ledger.rounds[-1]).items()}


def is_out_of_date(ledger: Ledger) -> bool:
    """Whether the last final has changed since the bracket was drawn."""
    drawn_from = ledger.registry.get_metadata(MetadataKey.BRACKET)
    return drawn_from is not None and drawn_from != seeded_from(ledger)


def needs_new_draw(ledger: Ledger) -> bool:
    """A bracket that is out of date is drawn again, unless people have seen some of it."""
    with read_if_any(bracket_folder(ledger.rounds[-1])) as store:
        draws = read_draws(store) if store else []
    return is_out_of_date(ledger) and all(draw.revealed == 0 for draw in draws)


def is_bracket_due(scoreboard: Scoreboard) -> bool:
    """Whether the bracket can be played, and has no champion who follows from the last final."""
    ledger = scoreboard.ledger
    if not needs_new_draw(ledger):
        with read_if_any(bracket_folder(ledger.rounds[-1])) as store:
            draws = read_draws(store) if store else []
            if store and any(
                read_bracket(store, each, with_hidden=True).champion for each in draws
            ):
                return False
        if is_out_of_date(ledger):
            return False
    try:
        prepare_bracket(scoreboard)
    except BadInput:
        return False
    return True


def prepare_bracket(scoreboard: Scoreboard) -> TournamentPlan:
    """Plans the bracket with the final's bots, limits, starts and ratings, on deals of its own."""
    ledger = scoreboard.ledger
    last, final = ledger.rounds[-1], ledger.final(ledger.rounds[-1])
    if (bracket := last.config.bracket) is None:
        raise BadInput("The competition has no bracket. Add a table [bracket] to its file.")
    if doubt := scoreboard.doubt(last) if final else "Play it with: arena final":
        raise BadInput(
            f"The bracket is seeded from the final of {last}, which is not over. {doubt}"
        )
    standings = scoreboard.final(last)
    assert final is not None
    assert standings is not None
    played = last.config.model_copy(update={"games": tuple(standings.boards)})
    board, entrants = played.board_named(bracket.game or played.games[0]), ledger.entrants(last)

    def seed(placing: Placing) -> tuple[float, float]:
        # A late entry has the rank of the team that it would have pushed down.
        figures = placing.figures.get(board.name, {})
        return placing.ranks[board.name], -figures.get("score", figures.get("elo", 0))

    bots = [bot for bot in entrants.values() if bot.plays(board.name)]
    if len(bots) < 2:
        raise BadInput(f"There is no bracket, because fewer than two teams play {board}.")
    rated = (each for each in standings.placings if board.name in each.ranks)
    seeds = [entrants[each.team].key for each in sorted(rated, key=seed) if each.team in entrants]
    keys = bracket.model_dump(exclude={"game"})
    keys |= {
        "schedule": ScheduleName(bracket.schedule),
        "best_of": bracket.best_of or DEFAULT_BEST_OF,
    }
    settings = final_settings(ledger, last, final.real.terms, bracket_folder(ledger.rounds[-1]))
    plan = BoardPlan(
        as_played(board, attempt_folder(last, final.real)), bots, matches=1, seeds=seeds
    )
    pools = played_pools(attempt_folder(last, final.real))
    return TournamentPlan(
        settings.model_copy(update=keys), [plan], stored_bots(ledger), pools=pools
    )
