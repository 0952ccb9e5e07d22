"""The notes under a leaderboard. Each is one plain line, and docs/ratings.md has the detail."""

from collections.abc import Iterator, Sequence

from leaderboards.leaderboard import RoleMatchup, Row
from leaderboards.scale import Bound

NO_MATCHES = "There are no matches to rate, so no bot is rated."
NO_DECISIONS = "No bot made a decision on this board. Luck settled every match, so no bot is rated."
NOT_COMPARABLE = "Do not compare Elo between boards: more luck in a game brings the ratings closer."
TOO_CLOSE = "≈ means that the results are too close to tell this bot from the next."
WIN_RATE = (
    "Win rate is for each seat played, and a draw counts half. Average is what an average bot gets."
)
SIDES_COMPARED = (
    "Two sides that shared last place behind a winner are not compared. A match counts more than "
    "once if a bot was on several sides."
)
ZERO_AND_ONE = (
    "The only ranks are 0 and 1. If 1 means a win, this board is upside down: give losers rank 2."
)

_MAX_NAMES = 4


def on_rows(rows: Sequence[Row]) -> Iterator[str]:
    if unrated := [row.bot for row in rows if row.elo is None]:
        yield f"Unrated until they play against another bot: {_listed(unrated)}."
    if (pools := len({row.pool for row in rows} - {None})) > 1:
        yield f"The bots form {pools} pools that never met. Compare bots only within a pool."
    if bots := [row.bot for row in rows if row.bound is Bound.LOWER]:
        yield f"{_listed(bots)} had a perfect score, so only a lower limit (≥) is known."
    if bots := [row.bot for row in rows if row.bound is Bound.UPPER]:
        yield f"{_listed(bots)} had a zero score, so only an upper limit (≤) is known."
    if remote := [row.bot for row in rows if row.remote]:
        yield f"Played remotely, on their own hardware: {_listed(remote)}."


def role_advantage(matchup: RoleMatchup) -> str:
    role, over, size = matchup.role, matchup.over, f"{matchup.elo:z.0f} ±{matchup.margin:.0f} Elo"
    if matchup.seats == matchup.over_seats == 1:
        return f"Playing as {role} gives an advantage of {size} over playing as {over}."
    seats = f"{matchup.seats} seat{'s' * (matchup.seats > 1)}"
    return (
        f"With {seats} as {role} and {matchup.over_seats} as {over}, "
        f"playing as {role} gives an advantage of {size}."
    )


def reused_id(match: str, bot: str, lines: tuple[int, int], matches: int) -> str:
    others = f" {matches:,} matches have such a repeat." * (matches > 1)
    return (
        f"Match {match} has {bot} on lines {lines[0]} and {lines[1]}, so it is rated as holding "
        f"several seats.{others} Give each match its own id, or add a seat column."
    )


def superseded(count: int) -> str:
    if count == 1:
        return "1 superseded or withdrawn version counts in the ratings but is not shown."
    return f"{count} superseded or withdrawn versions count in the ratings but are not shown."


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
