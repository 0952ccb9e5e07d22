"""The bytes that a state would send to a seat, and where two such observations differ."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from google.protobuf import text_format

from engine.chance import Chance, deal_from_seed
from engine.conformance.open_actions import encode, judge, mutated_options, show_action
from engine.conformance.trajectory import ask, told
from engine.conformance.violation import Rule, blame, require
from engine.game import Game
from engine.hangs import calls_rules
from engine.limits import check_setup, check_view
from engine.state import Question, State

_MUTATIONS = 8


@dataclass(frozen=True)
class Asked:
    options: list[bytes]
    picks: int
    limits: list[int]
    verdicts: list[str]
    """What accept() says to some unlisted Actions. Empty unless the question is open."""


@dataclass(frozen=True)
class Observation:
    """Everything that a position would show one seat, except its events."""

    role: str
    setup: bytes
    view: bytes
    asked: Asked | None


def observe(state: State[Any], seat: int) -> Observation:
    game = state.board.game
    asked = None
    for question in ask(state) if state.outcome is None else ():
        if question.seat == seat:
            options = [action(game, move) for move in question.options]
            asked = Asked(
                options, question.picks, list(question.limits), _verdicts(state, question)
            )
    with blame(Rule.MESSAGES, f"role({seat}) or setup({seat})"):
        role, setup = state.role(seat), _encode(game, "Setup", state.setup(seat))
        check_setup(seat, setup)
    return Observation(role, setup, view(state, seat), asked)


def _verdicts(state: State[Any], question: Question[Any]) -> list[str]:
    if not question.open:
        return []
    # Seeded by the view, so that two states that look alike are given the same Actions.
    chance = Chance(deal_from_seed(view(state, question.seat).hex()))
    verdicts = []
    for data in mutated_options(state, question, chance, _MUTATIONS):
        move, refusal = judge(state, question, data)
        result = refusal or f"played {show_action(state, encode(state, move))}"
        verdicts.append(f"with {show_action(state, data)} it {result}")
    return verdicts


@calls_rules
def view(state: State[Any], seat: int | None) -> bytes:
    with blame(Rule.MESSAGES, f"view({seat})"):
        data = _encode(state.board.game, "View", state.view(seat))
        if seat is not None:  # The view with nothing hidden is sent to no bot.
            check_view(seat, data)
    return data


def action(game: Game, move: Any) -> bytes:
    try:  # `blame` would build its text for each of thousands of moves.
        return _encode(game, "Action", game.state.action(move))
    except Exception:
        with blame(Rule.MESSAGES, f"action({move!r})"):
            raise


def _encode(game: Game, kind: str, message: Any) -> bytes:
    if not isinstance(message, getattr(game.types, kind)):
        require(False, Rule.MESSAGES, f"Expected the game's {kind}, not {type(message).__name__}.")
    data: bytes = message.SerializeToString()
    return data


def snapshot(state: State[Any]) -> object:
    """Everything that can be seen of a state from outside, in a form that can be compared."""
    views = [view(state, seat) for seat in (*range(state.board.seats), None)]
    return views, state.outcome or ask(state), told(state)


def difference(game: Game, one: Observation, other: Observation) -> str:
    """Where the observations differ, in words, or the empty string."""
    if one.role != other.role:
        return f'role: "{one.role}" against "{other.role}"'
    if one.setup != other.setup:
        return f"setup: {describe_diff(game, 'Setup', [one.setup], [other.setup])}"
    if one.view != other.view:
        return f"view: {describe_diff(game, 'View', [one.view], [other.view])}"
    if one.asked is None or one.asked == other.asked:
        return ""  # A seat is not told of a step in which it has no question.
    if other.asked is None:
        return "question: only one of the states asks it"
    if one.asked.options == other.asked.options:
        for mine, theirs in zip_longest(one.asked.verdicts, other.asked.verdicts):
            if mine != theirs:
                return f'open question: "{mine or "not open"}" against "{theirs or "not open"}"'
        return "picks or limits"
    part = "option order" if sorted(one.asked.options) == sorted(other.asked.options) else "options"
    return f"{part}: {describe_diff(game, 'Action', one.asked.options, other.asked.options)}"


def describe_diff(game: Game, kind: str, ones: list[bytes], others: list[bytes]) -> str:
    """Both lists of messages as text, shortened to the part where they first differ."""
    texts = [
        [word for data in messages for word in f"{{ {_text(game, kind, data)} }}".split()]
        for messages in (ones, others)
    ]
    same = next((i for i, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), None)
    start = max(0, (min(map(len, texts)) if same is None else same) - 10)
    return " against ".join(
        f'"{"... " * (start > 0)}{" ".join(words[start : start + 24])}"' for words in texts
    )


def _text(game: Game, kind: str, data: bytes) -> str:
    return text_format.MessageToString(game.decode(kind, data), as_one_line=True)
