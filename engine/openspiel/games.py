"""Turns what OpenSpiel declares about a game into the arena's facts, or refuses the game."""

import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from string import ascii_uppercase
from typing import Any

import pyspiel

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.errors import BadInput, unknown_name_error
from engine.game import SEATS_SYNONYMS, Game, Option, Value, format_option
from engine.openspiel import PREFIX
from engine.openspiel.commentary import commentary_on
from engine.openspiel.commentary.base import COLOURS
from engine.openspiel.flaws import Censor, why_broken
from engine.openspiel.partners import Slots, group_seats, implied_slots
from engine.openspiel.rules import (
    COLOURED_GAMES,
    LoadedGame,
    OpenSpielNarrator,
    PrivateMovesState,
    PublicMovesState,
)
from engine.scoring import Measure, Scoring

_Type = pyspiel.GameType
_AUTO = "auto"
_SIDES = Option(
    "sides",
    _AUTO,
    "The partnerships, as one letter for each seat: in abab, seats 0 and 2 play against seats 1 "
    "and 3. With auto, the arena finds them from the returns.",
)
_COLOURS = Option(
    "colours",
    True,
    "Whether the roles are called Black and White.",
    former=False,
)
_RANK_BY = "rank_by"
_TRIAL_SECONDS = 120
_PLAY_ONE_MATCH = """
import sys, pyspiel
try:
    game = pyspiel.load_game(sys.argv[1])
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]
    pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)
except Exception as error:
    print(error)
    sys.exit(1)
"""


@dataclass(frozen=True, kw_only=True, eq=False)
class _OpenSpielGame(LoadedGame):
    """OpenSpiel's parameters can change any fact of a game, so each board loads its own."""

    @property
    def default_measure(self) -> Value:
        return next(option.default for option in self.options if option.name == _RANK_BY)

    def _for_board(self, seats: int, options: Mapping[str, Value]) -> Game:
        name = self.id.removeprefix(PREFIX)
        default = default_game(name)
        defaults = {option.name: option.default for option in default.options}
        changed = {key: value for key, value in options.items() if value != defaults[key]}
        game = default
        if changed or seats != default.default_seats:
            game = _load_variant(name, seats, tuple(sorted(changed.items())))
        # A board's name leaves out default values, so OpenSpiel is never given them.
        for key, used in game.spiel_game.get_parameters().items():
            if key in options and key not in changed and used != options[key]:
                raise BadInput(
                    f"{self.id} can't have {key}={format_option(options[key])} with these options, "
                    f"because it is the default value and OpenSpiel then uses {used}. "
                    "Leave it out, or choose another value."
                )
        return game


@cache
def game_types() -> dict[str, Any]:
    """OpenSpiel's description of each game, by its short name."""
    return {kind.short_name: kind for kind in pyspiel.registered_games()}


@cache
def default_game(name: str) -> _OpenSpielGame:
    """The game with its default options."""
    if name not in game_types():
        raise unknown_name_error("game", PREFIX + name, (PREFIX + known for known in game_types()))
    kind = game_types()[name]
    if not kind.default_loadable:
        raise _refusal(name, "it can be loaded only with another game or a file as a parameter")
    _check_type(kind)
    spiel_game = _load(name, {})
    players = spiel_game.num_players()
    seats = range(players, players + 1)
    if _seats_parameter(kind):
        seats = range(max(2, kind.min_num_players), kind.max_num_players + 1)
    in_use = spiel_game.get_parameters()
    options = [
        Option(key, in_use.get(key, default), "A parameter of OpenSpiel.")
        for key, default in sorted(kind.parameter_specification.items())
        if key != _seats_parameter(kind)
    ]
    only_wins = (spiel_game.min_utility(), spiel_game.max_utility()) == (-1, 1)
    measure = Measure.WINS if only_wins else Measure.SCORE
    what_ranks = "Whether the leaderboard is ordered by wins (Elo) or by the mean return."
    options += [Option(_RANK_BY, measure.value, what_ranks, tuple(map(str, Measure))), _SIDES]
    if name in COLOURED_GAMES:
        options.append(_COLOURS)
    return _describe(spiel_game, name, seats, players, tuple(options), measure, _AUTO)


@cache
def _load_variant(name: str, seats: int, changed: tuple[tuple[str, Value], ...]) -> _OpenSpielGame:
    default, parameters = default_game(name), dict(changed)
    sides = str(parameters.pop(_SIDES.name, _AUTO))
    has_colours = bool(parameters.pop(_COLOURS.name, True))
    measure = Measure(str(parameters.pop(_RANK_BY, default.default_measure)))
    if seats != default.default_seats:
        parameters[_seats_parameter(default.spiel_type)] = seats
    spiel_game = _load(name, parameters)
    if spiel_game.num_players() != seats:
        raise BadInput(
            f"With these options {default.id} has {spiel_game.num_players()} players, not {seats}."
        )
    return _describe(
        spiel_game,
        _game_string(name, parameters),
        default.seats,
        default.default_seats,
        default.options,
        measure,
        sides,
        has_colours,
    )


def _describe(
    spiel_game: Any,
    game_string: str,
    seats: range,
    default_seats: int,
    options: tuple[Option, ...],
    measure: Measure,
    sides: str,
    has_colours: bool = True,
) -> _OpenSpielGame:
    kind = spiel_game.get_type()
    slots = implied_slots(spiel_game) if sides == _AUTO else _declared_slots(spiel_game, sides)
    colours = COLOURS if has_colours and kind.short_name in COLOURED_GAMES else None
    seat_names = colours or [f"seat {seat}" for seat in range(spiel_game.num_players())]
    names = tuple(
        seat_names[slot[0]] if len(slot) == 1 else f"side {ascii_uppercase[number]}"
        for number, slot in enumerate(slots)
    )
    side_names = {seat: name for slot, name in zip(slots, names, strict=True) for seat in slot}
    public = kind.information != _Type.Information.IMPERFECT_INFORMATION
    setup = OpenSpiel.Setup(
        game=game_string, public_moves=public, distinct_actions=spiel_game.num_distinct_actions()
    )
    if kind.provides_observation_tensor:
        setup.observation_shape.extend(spiel_game.observation_tensor_shape())
    if kind.provides_information_state_tensor:
        setup.information_state_shape.extend(spiel_game.information_state_tensor_shape())
    commentary = commentary_on(spiel_game)
    return _OpenSpielGame(
        id=PREFIX + kind.short_name,
        title=kind.long_name,
        summary=f"OpenSpiel's {kind.short_name}, with {_words(kind.dynamics)} moves and "
        f"{'public' if public else 'hidden'} information.",
        rules_version=_rules_version(pyspiel.__version__),
        is_versioned_by_release=True,
        flaw=why_broken(spiel_game),
        seats=seats,
        default_seats=default_seats,
        roles=names,
        sides=names,
        state=PublicMovesState if public else PrivateMovesState,
        types=OpenSpiel,
        options=options,
        slots=lambda count: slots if count == len(side_names) else group_seats(range(count)),
        scoring=Scoring(spiel_game.min_utility(), measure),
        has_secrets=not public,
        narrator=OpenSpielNarrator(),
        picture=commentary.picture if commentary else None,
        commentary=commentary,
        spiel_game=spiel_game,
        spiel_type=kind,
        setup=setup,
        censor=Censor(spiel_game),
        side_of_seat=tuple(side_names[seat] for seat in sorted(side_names)),
    )


def _rules_version(release: str) -> int:
    """Any release of OpenSpiel may change a game. Its 2.0.2 is 20002, and its 2.1rc1 is 20100."""
    numbers = re.split(r"[^\d.]", release)[0].strip(".").split(".")
    major, minor, patch, *_ = map(int, [*numbers, "0", "0"])
    return 10_000 * major + 100 * minor + patch


def _load(name: str, parameters: Mapping[str, Value]) -> Any:
    """Loads the game from the same string that bots are sent, and checks that it can be hosted."""
    game_string = _game_string(name, parameters)
    if parameters:
        _try_in_another_process(game_string)
    spiel_game = pyspiel.load_game(game_string)
    _check_type(spiel_game.get_type())
    if spiel_game.num_players() < 2:
        raise _refusal(name, "it has one player, so a bot would have no opponent")
    return spiel_game


def _try_in_another_process(game_string: str) -> None:
    """Raises BadInput unless a random match can be played. Some bad parameters crash OpenSpiel."""
    command = [sys.executable, "-P", "-c", _PLAY_ONE_MATCH, game_string]
    try:
        tried = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_TRIAL_SECONDS
        )
    except subprocess.TimeoutExpired:
        reason = f"a random match takes more than {_TRIAL_SECONDS} s"
    else:
        if not tried.returncode:
            return
        reason = " ".join((tried.stdout or tried.stderr or "it crashes").split())
    raise BadInput(f"OpenSpiel can't play {game_string}, so check the options: {reason}")


def _game_string(name: str, parameters: Mapping[str, Value]) -> str:
    def text(value: Value) -> str:
        # OpenSpiel guesses the type of a value from how it looks.
        if isinstance(value, float):  # It needs a point, and can't read an exponent as in 1e-05.
            digits = f"{Decimal(repr(value)):f}"
            return digits if "." in digits else f"{digits}.0"
        if isinstance(value, str) and re.fullmatch(r"[-+.\d]+|[Tt]rue|[Ff]alse", value):
            return f"{value} "  # The space keeps it text, and the games skip it.
        return format_option(value)

    settings = ",".join(f"{key}={text(value)}" for key, value in sorted(parameters.items()))
    return f"{name}({settings})" if settings else name


def _check_type(kind: Any) -> None:
    if kind.dynamics == _Type.Dynamics.MEAN_FIELD:
        reason = "it is a mean-field game, which has a population in place of seats"
    elif kind.max_num_players < 2:
        reason = "it has one player, so a bot would have no opponent"
    elif kind.utility == _Type.Utility.IDENTICAL:
        reason = "all its players get the same return, so no bot can beat another"
    elif kind.chance_mode == _Type.ChanceMode.SAMPLED_STOCHASTIC:
        reason = "it draws its own random numbers, so a match could not be replayed from a deal"
    else:
        return
    raise _refusal(kind.short_name, reason)


def _refusal(name: str, reason: str) -> BadInput:
    return BadInput(f"The arena can't host {PREFIX}{name}: {reason}.")


def _seats_parameter(kind: Any) -> str:
    """The parameter that sets the number of players, or the empty string."""
    return next((key for key in SEATS_SYNONYMS if key in kind.parameter_specification), "")


def _declared_slots(spiel_game: Any, sides: str) -> Slots:
    seats = spiel_game.num_players()
    if len(sides) != seats or not sides.isalpha() or len(set(sides)) < 2:
        raise BadInput(
            f'"{sides}" is not a valid value for sides. Write one letter for each of the {seats} '
            f"seats, with at least two different letters, as in sides={('ab' * seats)[:seats]}."
        )
    return group_seats(sides)


def _words(constant: Any) -> str:
    return str(constant.name).lower()
