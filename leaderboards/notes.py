"""What a reader must be told so as not to misread a leaderboard."""

from collections.abc import Iterator, Sequence

from leaderboards.scale import Bound
from leaderboards.standings import Row

NO_MATCHES = "No matches have been played, so no bot is rated."
NO_DECISIONS = (
    "No bot made a decision on this board: chance alone settled its matches, so no bot is rated."
)
NOT_COMPARABLE = "Elo does not compare between boards: the more luck in a game, the closer it lies."

_MOST_NAMES = 6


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
    if remote := [row.bot for row in rows if row.remote]:
        yield f"Played remotely, on hardware of their own: {_listed(remote)}."


def superseded(count: int) -> str:
    if count == 1:
        return "1 superseded version counts in the ratings but is not shown."
    return f"{count} superseded versions count in the ratings but are not shown."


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
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
