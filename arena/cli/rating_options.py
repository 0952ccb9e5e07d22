"""The options shared by the commands that print leaderboards."""

import math
from collections.abc import Collection, Sequence
from typing import Annotated

import typer

from engine.errors import BadInput, unknown_name_error
from leaderboards.output.formats import OutputFormat

_PRIOR_SD_RANGE = (1, 1_000_000)
_ANCHOR_LIMIT = 1_000_000


def _check_prior_sd(value: float) -> float:
    low, high = _PRIOR_SD_RANGE
    if not low <= value <= high:
        raise BadInput(f"--prior-sd must be from {low} to {high} Elo, not {value:g}.")
    return value


Format = Annotated[
    OutputFormat,
    typer.Option("--format", case_sensitive=False, help="How to write the leaderboards."),
]
PriorSd = Annotated[
    float,
    typer.Option(
        "--prior-sd",
        metavar="ELO",
        callback=_check_prior_sd,
        help="How far ratings are expected to spread. It keeps a perfect score finite.",
    ),
]
Anchor = Annotated[
    list[str] | None,  # It is a list so that a second anchor is refused, and not silently dropped.
    typer.Option(
        "--anchor", metavar="BOT=ELO", help="Fix one bot's rating, in place of a mean of 1500."
    ),
]
HeadToHead = Annotated[
    bool, typer.Option("--head-to-head", help="Add each bot's results against each other bot.")
]


def parse_anchor(
    anchors: Sequence[str] | None, bots: Collection[str] | None = None
) -> tuple[str, float] | None:
    """Returns the bot and the rating of --anchor. If `bots` is given, the bot must be one of them.

    The version in NAME@VERSION may be shortened, as for --bot. It is returned in full.
    """
    if not anchors:
        return None
    text, *others = dict.fromkeys(anchors)
    if others:
        raise BadInput(
            f'--anchor is given more than once: "{text}" and "{others[0]}". The results decide the '
            "gaps between the bots, so only one rating can be fixed. Remove all anchors but one."
        )
    bot, _, number = (part.strip() for part in text.rpartition("="))
    try:
        elo = float(number)
    except ValueError:
        elo = math.nan
    if not (bot and abs(elo) <= _ANCHOR_LIMIT):
        raise BadInput(
            f"--anchor takes a bot and a rating within ±{_ANCHOR_LIMIT}, "
            f'as in --anchor random=1000, not "{text}".'
        )
    return (bot if bots is None or bot in bots else _complete(bot, bots)), elo


def _complete(bot: str, bots: Collection[str]) -> str:
    name, _, version = bot.rpartition("@")
    starts = (bot, f"{name}@v{version}") if name and version else ()
    found = sorted(known for known in bots if known.startswith(starts))
    if not found:
        raise unknown_name_error("bot to anchor called", bot, bots)
    if len(found) > 1:
        raise BadInput(
            f"--anchor {bot} fits {len(found)} versions, such as {found[0]} and {found[1]}. "
            "Write more characters of the version that you mean."
        )
    return found[0]
