"""What a reader must be told so as not to misread a leaderboard."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from leaderboards.leaderboard import Row
from leaderboards.scale import Bound

NO_MATCHES = "There are no matches to rate, so no bot is rated."
NO_DECISIONS = (
    "No bot made a decision on this board: chance alone settled its matches, so no bot is rated."
)
NOT_COMPARABLE = "Elo does not compare between boards: the more luck in a game, the closer it lies."
BEST_SEAT = (
    "Copies of a bot played on different sides of a match. W-D-L counts the match once, by the "
    "bot's best seat, so even a weak bot can have more wins than losses."
)
ZERO_AND_ONE = (
    "The only ranks are 0 and 1, and 0 is taken as the better. If 1 means a win, this board is "
    "upside down: write 1 for the winner and 2 for the loser."
)

_MAX_NAMES = 6


def on_rows(rows: Sequence[Row]) -> Iterator[str]:
    if unrated := [row.bot for row in rows if row.elo is None]:
        yield f"Unrated, for want of a match against another bot: {_listed(unrated)}."
    if (pools := len({row.pool for row in rows} - {None})) > 1:
        yield (
            f"The bots fall into {pools} pools that never met. "
            "Ranks and ratings compare only within a pool."
        )
    for bound, score, end in (
        (Bound.LOWER, "perfect", "a lower"),
        (Bound.UPPER, "zero", "an upper"),
    ):
        if bots := [row.bot for row in rows if row.bound is bound]:
            yield (
                f"{_listed(bots)}: a {score} score gives only {end} bound. "
                "The prior sets the rating, which widens the other intervals too."
            )
    if pair := next((pair for pair in pairwise(rows) if _reads_backwards(*pair)), None):
        above, below = pair
        yield (
            f"{above.bot} is above {below.bot} because its rating is higher, {above.elo:z.0f} "
            f"against {below.elo:z.0f}. A number after ≥ or ≤ is not the rating but the far end "
            "of its 95% interval, which more matches will narrow."
        )
    if remote := [row.bot for row in rows if row.remote]:
        yield f"Played remotely, on hardware of their own: {_listed(remote)}."


def _reads_backwards(above: Row, below: Row) -> bool:
    one, other = _shown(above), _shown(below)
    return above.pool == below.pool and one is not None and other is not None and one < other


def _shown(row: Row) -> int | None:
    elo = {Bound.LOWER: row.low, Bound.UPPER: row.high, None: row.elo}[row.bound]
    return None if elo is None else round(elo)


def reused_id(match: str, bot: str, lines: tuple[int, int], matches: int) -> str:
    others = f" Matches with such a repeat: {matches:,}." * (matches > 1)
    return (
        f"Match {match} has {bot} on lines {lines[0]} and {lines[1]}, and is rated as one match "
        f"in which it holds several seats.{others} If an id was used again, give each match its "
        "own; if not, add a seat column."
    )


def superseded(count: int) -> str:
    if count == 1:
        return "1 superseded or withdrawn version counts in the ratings but is not shown."
    return f"{count} superseded or withdrawn versions count in the ratings but are not shown."


def confounded(bots: Sequence[str]) -> str:
    return (
        f"Too few changes of role or team-mate to separate these bots from them: {_listed(bots)}. "
        "The prior shares out the credit."
    )


def unbeaten(bots: Sequence[str]) -> str:
    return (
        f"No bot ranked below them ever beat or drew with {_listed(bots)}, "
        "so the prior sets the size of that gap."
    )


def anchored(bot: str, elo: float) -> str:
    return f"{bot} is anchored at {elo:g}, and intervals are for the difference from it."


def no_anchor(bot: str) -> str:
    return f"The anchor {bot} has no rating on this board, so the mean is 1500."


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MAX_NAMES:
        names = [*names[: _MAX_NAMES - 1], f"{len(names) - _MAX_NAMES + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
