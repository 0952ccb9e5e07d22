"""Gives single bots some of the organiser's environment variables, such as an API key."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from arena.packages.version import BotVersion
from engine.errors import BadInput, unknown_name_error


def with_variables(bots: Sequence[BotVersion], settings: Sequence[str]) -> list[BotVersion]:
    """Gives each `NAME.VARIABLE` to every version of the bot with that name."""
    wanted = parse_variables(settings, [bot.name for bot in bots])
    return [set_variables(bot, wanted[bot.name]) for bot in bots]


def parse_variables(settings: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    """The variables for each name, from settings written as `NAME.VARIABLE`."""
    wanted: dict[str, list[str]] = {name: [] for name in names}
    for setting in settings:
        name, _, variable = setting.rpartition(".")
        # These errors don't quote the setting, because a user may have put the value in it.
        if not name or (name not in wanted and "=" in name):
            raise BadInput(
                "Write --env as NAME.VARIABLE, such as alice.API_KEY. "
                "The value is read from your environment."
            )
        if name not in wanted:
            raise unknown_name_error("bot", name, wanted)
        wanted[name].append(variable)
    return wanted


def set_variables(bot: BotVersion, variables: Iterable[str]) -> BotVersion:
    """Returns a copy that has the values which these variables have in this process."""
    values = dict(bot.variables)
    for variable in variables:
        if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
            raise BadInput(
                f"Give only the name of a variable for {bot.name}, such as API_KEY. "
                "The value is read from your environment."
            )
        if variable.upper().startswith("ARENA_"):
            raise BadInput(f"{variable} can't be passed to a bot, since arena uses ARENA_ names.")
        if not os.environ.get(variable):
            raise BadInput(
                f"The variable {variable} for {bot.name} is empty or not set. "
                f"Set it first: export {variable}=..."
            )
        values[variable] = os.environ[variable]
    return replace(bot, variables=values)
