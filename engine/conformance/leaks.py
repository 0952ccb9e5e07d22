"""Looks for leaks, by comparing states that differ only in what a seat may not know.

Two such states must show the seat the same bytes. A step may then reveal the difference, but it
must show in the view. If the seat's views still agree while the full views differ, the difference
is still a secret, so the seat's events must agree too.
"""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from engine.chance import Chance
from engine.conformance.observation import describe_diff, difference, observe, view
from engine.conformance.open_actions import encode, judge
from engine.conformance.trajectory import Answers, Step, Told, ask, clone, deal, play, told
from engine.conformance.violation import Rule, Violation, blame, require, require_type
from engine.game import Board
from engine.state import Question, State, seen_by

Branch = tuple[State[Any], list[Told]]
"""A state, with the events of the step that led to it."""


class _SwappedChance(Chance):
    """Records which streams are used, and takes one of them from another deal."""

    def __init__(self, chance: Chance, swapped: str | None = None, deal: bytes = b"") -> None:
        super().__init__(deal)
        self._original = copy.deepcopy(chance)
        self._swapped = swapped
        self.streams: dict[str, None] = {}

    def below(self, stream: str, bound: int) -> int:
        self.streams[stream] = None
        if stream == self._swapped:
            return super().below(stream, bound)
        return self._original.below(stream, bound)


def disguised(state: State[Any], seat: int, chance: Chance) -> State[Any]:
    with blame(Rule.DISGUISES, f"disguise({seat})"):
        twin = state.disguise(seat, chance)
    require_type(twin, State, Rule.DISGUISES, "What disguise() returns")
    require(twin is not state, Rule.DISGUISES, "disguise() must return a clone, not the state.")
    return twin


def check_twin(
    state: State[Any], twin: State[Any], seat: int, step: Step, after: State[Any]
) -> None:
    """Checks that the disguised state looks the same to the seat, before and after the step."""
    _require_alike(state, twin, seat, "A state and its disguise")
    questions = ask(twin) if twin.outcome is None else None
    if questions is not None and _fit(twin, step.answers, questions):
        branch = twin, play(twin, step.answers)
        _compare((after, step.told), branch, seat, "After one step, a state and its disguise")


def check_future(state: State[Any], seat: int, other_deal: bytes) -> None:
    """Checks that the seat can't see luck that has not been drawn yet."""
    twin = clone(state)
    twin.chance = Chance(other_deal)
    _require_alike(state, twin, seat, "Two states that differ only in their future luck")


def check_deal(board: Board, chance: Chance, other_deal: bytes) -> None:
    """Checks that the opening events don't reveal what was dealt."""

    def start(luck: Chance) -> Branch:
        state = deal(board, luck)
        return state, told(state)

    _vary_luck(start, chance, other_deal)


def check_draws(state: State[Any], answers: Answers, other_deal: bytes) -> None:
    """Checks that a step's events don't reveal what it drew in secret."""

    def take(luck: Chance) -> Branch:
        twin = clone(state)
        twin.chance = luck
        return twin, play(twin, answers)

    _vary_luck(take, state.chance, other_deal)


def check_choice(one: Branch, other: Branch, chooser: int) -> None:
    """Checks that if two answers give the other seats equal views, they give equal events."""
    others = [seat for seat in range(one[0].board.seats) if seat != chooser]
    if all(view(one[0], seat) == view(other[0], seat) for seat in others):
        for seat in others:
            _compare(one, other, seat, f"Two secret answers by seat {chooser}")


def _vary_luck(branch: Callable[[Chance], Branch], chance: Chance, other_deal: bytes) -> None:
    # One stream at a time, so that a public die is not mistaken for a secret of the same step.
    luck = partial(_SwappedChance, chance)
    usual = luck()
    one = branch(usual)
    for stream in list(usual.streams):
        other = branch(luck(stream, other_deal))
        for seat in range(one[0].board.seats):
            _compare(one, other, seat, f'Two secret draws from the stream "{stream}"')


def _fit(state: State[Any], answers: Answers, questions: list[Question[Any]]) -> bool:
    """Whether the same moves answer these questions. Who is asked may itself be a secret."""
    return len(answers) == len(questions) and all(
        len(answer) == question.picks and _is_legal(state, question, answer)
        for answer, question in zip(answers, questions, strict=True)
    )


def _is_legal(state: State[Any], question: Question[Any], answer: Sequence[Any]) -> bool:
    if question.open:
        return judge(state, question, encode(state, answer[0])) == (answer[0], None)
    limits = question.limits or [1] * len(question.options)
    return Counter(answer) <= Counter(dict(zip(question.options, limits, strict=True)))


def _require_alike(state: State[Any], twin: State[Any], seat: int, what: str) -> None:
    differs = difference(state.board.game, observe(state, seat), observe(twin, seat))
    require(not differs, Rule.SECRETS, f"{what} differ for seat {seat} in its {differs}.")


def _compare(one: Branch, other: Branch, seat: int, what: str) -> None:
    (state, events), (twin, twin_events) = one, other
    heard, twin_heard = seen_by(seat, events), seen_by(seat, twin_events)
    if heard == twin_heard or state.outcome or twin.outcome:
        return
    if view(state, None) == view(twin, None):
        return
    mine, twins = observe(state, seat), observe(twin, seat)
    if (mine.role, mine.setup, mine.view) == (twins.role, twins.setup, twins.view):
        raise Violation(
            Rule.SECRETS,
            f"{what} give seat {seat} the same view, but differ in its events: "
            f"{describe_diff(state.board.game, 'Event', heard, twin_heard)}. "
            "Tell the event to fewer seats or, if this seat may know it, add it to the view.",
        )
