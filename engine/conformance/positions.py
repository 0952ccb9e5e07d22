"""Goes through a game's recorded matches, and checks rare positions and a random sample."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from engine.chance import Chance, deal_from_seed
from engine.conformance import leaks
from engine.conformance.encodings import EncodingChecker
from engine.conformance.narration import MessageChecker
from engine.conformance.observation import difference, observe, snapshot, view
from engine.conformance.open_actions import accepted_moves, check_round_trip
from engine.conformance.trajectory import (
    Answers,
    Step,
    Trajectory,
    ask,
    clone,
    play,
    play_on,
    random_answer,
    told,
)
from engine.conformance.violation import Rule, at, blame, require, require_type
from engine.game import Game
from engine.match import has_choice
from engine.state import Question, Seen, State, can_imagine, seen_by

_TIMES_EACH_KIND = 2
"""How many steps of each new kind are checked, since bugs are most likely in rare rules."""
_OTHERS_IN_A_MATCH = 3
"""About how many more are chosen at random, to try every option and play to the end."""
_STEPS_AHEAD = 8
_MUTATIONS = 30
"""How many unlisted Actions an open question gets in a position that is examined."""
_TRIES_FOR_ANOTHER_ANSWER = 100
_DISGUISES = 4
"""How many are tried for each seat that is asked. A single one might draw the true secret."""


class PositionChecker:
    def __init__(self, game: Game) -> None:
        self._messages = MessageChecker(game)
        self._chance = Chance(deal_from_seed("examiner"))
        self._encoding: EncodingChecker | None = None
        self._kinds: Counter[Hashable] = Counter()
        self.has_secrets = False
        """Whether a seat has imagined a state that was not the real one."""
        self.disguises = False
        """Whether a disguise has changed anything."""

    def examine(self, match: Trajectory) -> None:
        state, seats = match.start(), range(match.board.seats)
        if kind := match.board.game.encoding:
            self._encoding = EncodingChecker(match.board, kind)
        dealt = [observe(state, seat) for seat in seats]
        for role in (observation.role for observation in dealt):
            require(role in match.board.game.roles, Rule.FACTS, f'No role "{role}" is declared.')
        self._messages.events(state, match.opening)
        for _ in range(8):
            leaks.check_deal(match.board, Chance(self._new_deal()), self._new_deal())
        for number, step in enumerate(match.steps):
            with at(f"step {number}"):
                self._step(state, step, match, number)
                unmoved = ask(state) == step.questions and play(state, step.answers) == step.told
                require(
                    unmoved, Rule.LOOKING, "After view() was called, the match went differently."
                )
        for seat, first in zip(seats, dealt, strict=True):
            last = observe(state, seat)
            changed = (last.role, last.setup) != (first.role, first.setup)
            require(not changed, Rule.FACTS, f"The role or setup of seat {seat} changed in play.")
            self._view(state, seat)
        self._messages.view(state, None)

    def _view(self, state: State[Any], seat: int) -> None:
        self._messages.view(state, seat)
        if self._encoding:
            self._encoding.observation(state, seat)

    def _step(self, state: State[Any], step: Step, match: Trajectory, number: int) -> None:
        for place, question in enumerate(step.questions):
            view(state, question.seat)  # Any position may have a view that is too large.
            for move in self._messages.options(state, question):
                _try(state, step, place, _answer_with(move, question, step.answers[place]))
            if self._encoding and has_choice(question):
                self._encoding.options(state, self._messages.encoded(question), question.picks)
        shape = self._messages.events(state, step.told)
        kinds: list[Hashable] = [shape, *((match.board.seats, field) for field in shape)]
        self._kinds.update(kinds)
        sampled = self._chance.below("positions", len(match.steps)) < _OTHERS_IN_A_MATCH
        if sampled or min(self._kinds[kind] for kind in kinds) <= _TIMES_EACH_KIND:
            self._position(state, step, match.steps[number + 1 :], in_full=sampled)

    def _position(self, state: State[Any], step: Step, rest: list[Step], *, in_full: bool) -> None:
        before = snapshot(state)
        require(snapshot(state) == before, Rule.LOOKING, "view() or ask() changed the state.")
        _check_clone(state, before, [step, *(rest if in_full else rest[:_STEPS_AHEAD])])
        after = _try(state, step)

        asked = [question.seat for question in step.questions]
        bystander = self._chance.below("seats", state.board.seats)
        for seat in dict.fromkeys([*asked, bystander]):
            self._view(state, seat)
            leaks.check_future(state, seat, self._new_deal())
            for _ in range(_DISGUISES if seat in asked else 1):
                self._disguise(state, seat, step, after)
        require(snapshot(state) == before, Rule.DISGUISES, "disguise() changed the original.")
        leaks.check_draws(state, step.answers, self._new_deal())

        for place, question in enumerate(step.questions):
            self._messages.equal_moves(question)
            for move in question.options if in_full else ():
                _try(state, step, place, _answer_with(move, question, step.answers[place]))
            if question.open:
                self._open_question(state, step, place)
            if has_choice(question):
                self._other_answer(state, step, place, after)
            if has_choice(question) and can_imagine(type(state)):
                self._imagine(state, question.seat, None if in_full else _STEPS_AHEAD)

    def _open_question(self, state: State[Any], step: Step, place: int) -> None:
        question = step.questions[place]
        for move in question.options:
            check_round_trip(state, question, move)
        for move in accepted_moves(state, question, self._chance, _MUTATIONS):
            self._messages.options(state, replace(question, options=[move]))
            self._messages.events(state, _try(state, step, place, [move])[1])

    def _disguise(self, state: State[Any], seat: int, step: Step, after: leaks.Branch) -> None:
        if type(state).disguise is not State.disguise:
            twin = leaks.disguised(state, seat, Chance(self._new_deal()))
            self.disguises |= view(twin, None) != view(state, None)
            leaks.check_twin(state, twin, seat, step, after[0])

    def _other_answer(self, state: State[Any], step: Step, place: int, after: leaks.Branch) -> None:
        question = step.questions[place]
        for _ in range(_TRIES_FOR_ANOTHER_ANSWER):
            if (answer := random_answer(state, question, self._chance)) != step.answers[place]:
                break
        else:
            return  # An open question may have only one legal answer.
        other = _try(state, step, place, answer)
        require(
            seen_by(question.seat, other[1]) != seen_by(question.seat, after[1]),
            Rule.REMEMBERS,
            f"Seat {question.seat} sees the same events after {step.answers[place]} and after "
            f"{answer}. Tell it its own move, in secret if necessary.",
        )
        leaks.check_choice(after, other, question.seat)

    def _imagine(self, state: State[Any], seat: int, steps: int | None) -> None:
        game, real, deal = state.board.game, observe(state, seat), self._new_deal()

        def remembered() -> Seen:
            events = [game.decode("Event", event) for event in seen_by(seat, told(state))]
            setup, shown = game.decode("Setup", real.setup), game.decode("View", real.view)
            return Seen(state.board, seat, setup, events, shown)

        seen = remembered()
        with blame(Rule.IMAGINES, f"imagine() for seat {seat}"):
            world, again = (game.state.imagine(seen, Chance(deal)) for _ in range(2))
        require_type(world, State, Rule.IMAGINES, "What imagine() returns")
        with at(f"in a state that seat {seat} imagined"):
            differs = difference(game, real, observe(world, seat))
            require(not differs, Rule.IMAGINES, f"It differs from the real one in its {differs}.")
            first = snapshot(world)
            self.has_secrets |= view(world, None) != view(state, None)
            play_on(world, self._chance, steps)
            require(
                snapshot(again) == first and seen == remembered(),
                Rule.IMAGINES,
                "imagine() must draw only from its chance, and leave what was seen as it is.",
            )

    def _new_deal(self) -> bytes:
        return deal_from_seed(self._chance.below("deals", 1 << 64))


def _check_clone(state: State[Any], before: object, steps: list[Step]) -> None:
    twin = clone(state)
    require(snapshot(twin) == before, Rule.CLONES, "A new clone differs from its original.")
    for step in steps:
        same = ask(twin) == step.questions and play(twin, step.answers) == step.told
        require(same, Rule.CLONES, "Given the same answers, a clone played differently.")
    require(snapshot(state) == before, Rule.CLONES, "Playing a clone changed its original.")


def _try(
    state: State[Any], step: Step, place: int = 0, answer: list[Any] | None = None
) -> leaks.Branch:
    """A clone that has taken the step, with another answer to one question if one is given."""
    answers: Answers = step.answers
    if answer is not None:
        answers = [*answers[:place], answer, *answers[place + 1 :]]
    twin = clone(state)
    return twin, play(twin, answers)


def _answer_with(move: Hashable, question: Question[Any], answer: Any) -> list[Any]:
    """The answer, changed if necessary so that it has the move in it."""
    if move in answer or not answer:
        return list(answer)
    return sorted([move, *answer[1:]], key=question.options.index)
