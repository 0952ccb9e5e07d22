"""Steps through a match turn by turn, from its deal or from the middle."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Any, Self

from bots.sdk.bot import Bot
from bots.sdk.reads import Reads
from bots.sdk.turn import Result, Seat, Turn
from bots.simulate.determinize import Determinizer
from bots.simulate.opponents import Opponent, ask, class_of, start
from copsarena.v1.referee_pb2 import RefereeMessage
from engine import Chance, Outcome
from engine.catalog import parse_board
from engine.chance import deal_from_seed
from engine.errors import BadInput
from engine.match import Answer, Match, play_randomly
from engine.messages import SeatMessages


class Simulation:
    """A match in which you answer for the seats, given the same turns that the referee sends.

    Seats that decide at once get their turns one after another, and learn nothing from the order.
    """

    def __init__(self, board: str, opponents: Mapping[int, Opponent] | None = None) -> None:
        """`board` is written as for the command line, such as `GAME:seats=3`.

        `opponents` gives a bot for each seat that you do not play, as in `{1: "expert"}`.
        """
        self._board = parse_board(board)
        self._opponents = self._classes_of(opponents) if opponents else {}
        self._bots: dict[int, tuple[Bot, Seat]] = {}
        self._messages: list[SeatMessages] = []
        self._seats: list[Seat] = []
        self._turn: Turn | None = None
        self._results: list[Result] = []

    def reset(self, seed: str | int | None = None) -> Turn | None:
        """Starts a match and returns its first turn, or None if it ended with no decision.

        A seed gives the deal of `arena match --seed`. Without one, the deal is new each time.
        """
        self._begin(deal_from_seed(token_hex(16) if seed is None else seed))
        self._start_opponents()
        return self._next_turn()

    def step(self, answer: Any) -> Turn | None:
        """Plays what a bot's `decide` would return, and returns the next turn or None.

        An illegal answer raises ValueError and changes nothing.
        """
        turn = self._turn
        if turn is None:
            raise RuntimeError("No turn is waiting for an answer. Start a match with reset().")
        self._answer(turn, turn._encode(answer))
        return self._next_turn()

    def clone(self) -> Self:
        """A copy that plays on alone, with the same secrets and the same luck to come.

        Its opponents are new instances, which are told the match from its first event.
        """
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        if self._messages:
            match = self._match.clone()
            twin._messages = [messages.clone(match) for messages in self._messages]
            twin._seats = [_seat_after(seat, len(seat._history)) for seat in self._seats]
            twin._answers, twin._results = self._answers.copy(), []
            if self._turn:
                twin._turn = _copy_turn(self._turn)
                twin._seats[twin._turn.seat.number] = twin._turn.seat
                twin._start_opponents()
        return twin

    def __copy__(self) -> Self:
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone()

    def __getstate__(self) -> tuple[Any, ...]:
        """The match is pickled as its start and its answers, so a game's state need not pickle."""
        if not self._messages:
            return self._board.name, self._rules(), self._opponents, None
        origin = self._origin and _copy_turn(self._origin)
        replay = self._deal, origin, self._answers, self.outcome is not None
        return self._board.name, self._rules(), self._opponents, replay

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        board, rules, opponents, replay = state
        Simulation.__init__(self, board)
        if rules != self._rules():
            raise BadInput(
                f"This simulation was pickled under other rules of {board}. "
                "Install the version of the game that made it."
            )
        if replay:
            self._replay(*replay)
        self._opponents = opponents
        if self._turn:
            self._start_opponents()

    def _rules(self) -> tuple[int, dict[str, Any]]:
        return self._board.game.rules_version, self._board.defaults

    def play_out(self) -> Outcome:
        """Finishes the match with random play in every seat, much faster than `step` could."""
        outcome = play_randomly(self._match, Chance(self._deal)).state.outcome
        assert outcome is not None
        self._turn = None
        return outcome

    def reveal(self) -> Any:
        """The game's View with nothing hidden."""
        view = self._match.state.view(None)
        return view.FromString(view.SerializeToString())  # A copy, as the game may reuse its own.

    @property
    def turn(self) -> Turn | None:
        """The turn that `step` answers. None once the match is over."""
        return self._turn

    @property
    def seats(self) -> list[Seat]:
        """Each seat of the match, as its bot would have it."""
        return self._seats.copy()

    @property
    def outcome(self) -> Outcome | None:
        """How the match ended. None until the end."""
        return self._match.state.outcome if self._messages else None

    @property
    def results(self) -> list[Result]:
        """What each seat's bot would be given at the end. Empty until then."""
        outcome = self.outcome
        if outcome is not None and not self._results:
            message = RefereeMessage()
            for messages in self._messages:
                messages.add_end(message, 0, outcome)
            self._results = list(map(Result, self._seats, message.ended))
        return self._results.copy()

    @property
    def _match(self) -> Match:
        if not self._messages:
            raise RuntimeError("There is no match yet. Start one with reset().")
        return self._messages[0].match

    def _classes_of(self, opponents: Mapping[int, Opponent]) -> dict[int, type[Bot]]:
        board = self._board
        if not isinstance(opponents, Mapping) or not set(opponents) <= set(range(board.seats)):
            raise BadInput(
                f"{board} has the seats 0 to {board.seats - 1}. Give the opponents by seat, "
                f'as in {{1: "random"}}, not as {opponents!r}.'
            )
        return {seat: class_of(bot, board.game.id) for seat, bot in opponents.items()}

    def _begin(self, deal: bytes, origin: Turn | None = None) -> None:
        """Starts from the deal, or from a world that the deal draws for the turn `origin`."""
        match = Match(self._board, deal, Determinizer(origin).draw(deal) if origin else None)
        self._deal, self._origin = deal, origin
        self._answers: list[Answer] = []
        self._messages = [SeatMessages(match, seat) for seat in range(self._board.seats)]
        message = RefereeMessage()
        for messages in self._messages:
            messages.add_start(message, 0, with_schema=False)
        self._seats = list(map(Seat, message.started))
        self._results = []

    def _start_opponents(self) -> None:
        """Starts each opponent as the referee restarts a bot: its next turn has all the events."""
        self._bots = {}
        for number, kind in self._opponents.items():
            message = RefereeMessage()
            self._messages[number].add_start(message, 0, with_schema=False)
            seat = Seat(message.started[0], Reads(kind.reads))
            self._bots[number] = start(kind, seat), seat

    def _next_turn(self) -> Turn | None:
        """Lets the opponents play until another seat has a turn, or the match is over."""
        self._turn, waiting = None, self._match.waiting
        while waiting:
            seat, message = next(iter(waiting)), RefereeMessage()
            self._messages[seat].add_decision(message, 0, 0)
            if seat not in self._bots:
                self._turn = Turn(self._seats[seat], message.decisions[0])
                return self._turn
            bot, own_seat = self._bots[seat]
            turn = Turn(own_seat, message.decisions[0])
            self._answer(turn, turn._encode(ask(bot, turn)))
        for seat, (bot, own_seat) in self._bots.items():
            bot.end(Result(own_seat, self.results[seat]._end))
        return None

    def _answer(self, turn: Turn, answer: Answer) -> None:
        self._messages[turn.seat.number].answer(answer)
        self._answers.append(answer)

    def _replay(self, deal: bytes, origin: Turn | None, answers: list[Answer], over: bool) -> None:
        self._begin(deal, origin)
        turn = self._resume(origin) if origin else self._next_turn()
        for answer in answers:
            assert turn is not None
            self._answer(turn, answer)
            turn = self._next_turn()
        if over:  # If answers are missing, `play_out` gave them, and it gives the same ones again.
            self.play_out()

    def _resume(self, turn: Turn) -> Turn:
        """Makes `turn` the first turn of an imagined match, with its seat's history."""
        number, message = turn.seat.number, RefereeMessage()
        self._messages[number].add_decision(message, 0, 0)
        (decision,) = message.decisions
        decision.events[:] = turn._decision.events
        seat = self._seats[number]
        seat._history = turn.seat._history[: turn._known - len(decision.events)]
        self._turn = Turn(seat, decision)
        return self._turn


def _seat_after(seat: Seat, events: int) -> Seat:
    """A copy of the seat, as it was when it had seen that many events."""
    twin = Seat(seat._start)
    twin._history = seat._history[:events]
    return twin


def _copy_turn(turn: Turn) -> Turn:
    """The turn as it was sent, with a seat of its own."""
    return Turn(_seat_after(turn.seat, turn._known - len(turn._decision.events)), turn._decision)


def imagine(turn: Turn, seed: str | int | None = None) -> Simulation:
    """A match positioned at `turn`, which agrees with everything that its seat has been sent.

    What the seat can't know, and all future luck, is drawn from `seed`: one seed gives one world.
    Without a seed each call draws another from `turn.random`, so the bot stays reproducible.
    """
    deal = deal_from_seed(f"imagined/{turn.random.getrandbits(64) if seed is None else seed}")
    simulation = Simulation(turn.seat.board_today)
    simulation._begin(deal, turn)
    simulation._resume(turn)
    return simulation
