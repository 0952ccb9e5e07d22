"""The notes under a leaderboard. Each is one plain line, and docs/ratings.md has the detail."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from leaderboards.rating.leaderboard import Misfit, RepeatedLineup, RoleMatchup, Row
from leaderboards.rating.scale import Bound

NO_MATCHES = "There are no matches to rate, so no bot is rated."
NO_DECISIONS = "No bot made a decision on this board. Luck settled every match, so no bot is rated."
NOT_COMPARABLE = "Do not compare Elo between boards: more luck in a game brings the ratings closer."
TOO_CLOSE = "≈ means that the results are too close to tell this bot from the next."
BY_SCORE = (
    "Bots are ranked by mean score, adjusted for opponents and roles. Elo counts only who won."
)
WIN_RATE = (
    "Win rate is for each seat played, and a draw counts half. Average is what an average bot gets."
)
SIDES_COMPARED = (
    "Two sides that shared last place behind a winner are not compared. A match counts more than "
    "once if a bot was on several sides."
)
MISFIT_MARK = "* marks a result that differs from what the ratings predict by more than chance."
ZERO_AND_ONE = (
    "The only ranks are 0 and 1. If 1 means a win, this board is upside down: give losers rank 2."
)

_MAX_NAMES = 4
_USELESS_MARGIN = 400
"""An estimate with a wider margin than this, in Elo, would only mislead."""


def on_rows(rows: Sequence[Row]) -> Iterator[str]:
    if unrated := [row.bot for row in rows if row.elo is None]:
        yield f"Unrated until they play against another bot: {_listed(unrated)}."
    if provisional := [row.bot for row in rows if row.provisional]:
        yield f"Provisional, with too few results for a rank: {_listed(provisional)}."
    if (pools := len({row.pool for row in rows} - {None})) > 1:
        yield f"The bots form {pools} pools that never met. Compare bots only within a pool."
    if bots := [row.bot for row in rows if row.rank and row.bound is Bound.LOWER]:
        yield f"{_listed(bots)} always won, so the Elo is a guess. ≥ is its lower limit."
    if bots := [row.bot for row in rows if row.rank and row.bound is Bound.UPPER]:
        yield f"{_listed(bots)} always lost, so the Elo is a guess. ≤ is its upper limit."
    if remote := [row.bot for row in rows if row.remote]:
        yield f"Played remotely, on their own hardware: {_listed(remote)}."


def role_advantage(matchup: RoleMatchup) -> str:
    role, over, size = matchup.role, matchup.over, f"{matchup.elo:z.0f} ±{matchup.margin:.0f} Elo"
    is_clear = matchup.elo > matchup.margin
    if matchup.margin > _USELESS_MARGIN:
        lowest = f"at least {math.ceil(matchup.elo - matchup.margin)} Elo"
        size = lowest if is_clear else "too few results to measure it"
    if matchup.seats == matchup.over_seats == 1:
        if is_clear:
            return f"Playing as {role} gives an advantage of {size} over playing as {over}."
        return f"Playing as {role} gives no clear advantage over playing as {over} ({size})."
    seats = f"{matchup.seats} {'seats' if matchup.seats > 1 else 'seat'} as {role}"
    deal = f"With {seats} and {matchup.over_seats} as {over}"
    if is_clear:
        return f"{deal}, playing as {role} gives an advantage of {size}."
    return f"{deal}, neither role has a clear advantage ({size})."


def circle(bots: Sequence[str]) -> str:
    wins = (f"{bot} beats {beaten}" for bot, beaten in pairwise([*bots, bots[0]]))
    return f"The ratings hide a circle: {', '.join(wins)}."


def misfit(found: Misfit) -> str:
    return (
        f"{found.bot} scores {found.score:.0%} against {found.opponent}, "
        f"although the ratings predict {found.predicted:.0%}."
    )


def more_misfits(count: int) -> str:
    pairs = "1 more pair does" if count == 1 else f"{count} more pairs do"
    return f"{pairs} not fit the ratings. See the marks in the head-to-head results."


def identical(bots: Sequence[str]) -> str:
    return f"{_listed(bots)} play identically, so any gap between them is luck."


def more_identical(count: int) -> str:
    sets = "1 more set of bots plays" if count == 1 else f"{count} more sets of bots play"
    return f"{sets} identically. The JSON output lists them."


def repeats(lineups: Sequence[RepeatedLineup]) -> str:
    who = _listed(lineups[0].bots) if len(lineups) == 1 else f"{len(lineups):,} pairings"
    matches = sum(lineup.matches for lineup in lineups)
    evidence = sum(lineup.evidence for lineup in lineups)
    how = "only" if 4 * sum(lineup.distinct for lineup in lineups) <= matches else "often"
    return (
        f"{who} {how} repeat the same games, so their {matches:,} matches count as {evidence:,.0f}."
    )


def only_repeats(board: str) -> str:
    return (
        f"Play on {board} stops early, because the bots only repeat the same games. "
        "More openings or maps would give them different ones."
    )


def reused_id(match: str, bot: str, lines: tuple[int, int], matches: int) -> str:
    others = f" {matches:,} matches have such a repeat." * (matches > 1)
    return (
        f"Match {match} has {bot} on lines {lines[0]} and {lines[1]}, so it is rated as holding "
        f"several seats.{others} Give each match its own id, or add a seat column."
    )


def superseded(count: int) -> str:
    if count == 1:
        return "1 version that no longer plays counts in the ratings but is not shown."
    return f"{count} versions that no longer play count in the ratings but are not shown."


def confounded(bots: Sequence[str]) -> str:
    return f"{_listed(bots)} had too few changes of role or partner to be rated reliably."


def unbeaten(bots: Sequence[str]) -> str:
    return f"No lower bot ever beat or drew with {_listed(bots)}, so that gap is only a guess."


def anchored(bot: str, elo: float) -> str:
    return f"{bot} is anchored at {elo:g}. Each ± compares a bot with the whole field."


def no_anchor(bot: str) -> str:
    return f"The anchor {bot} has no rating on this board, so the mean is 1500."


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MAX_NAMES:
        names = [*names[: _MAX_NAMES - 1], f"{len(names) - _MAX_NAMES + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
