"""Seats a person in a match. All that they learn of it is in a `Sight`, which is made here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from textwrap import shorten
from typing import Any

from google.protobuf import text_format

from engine.errors import BadInput
from engine.game import Board
from engine.game_faults import RULES_ERRORS, GameError, GameFault
from engine.hangs import calls_rules
from engine.match import Answer, IllegalAnswer, Match
from engine.referee.clock import NO_CLOCK
from engine.referee.connection import RemoteBot
from engine.referee.live_match import LiveMatch, SeatState
from engine.referee.session import BotSession
from engine.referee.stream import BotStream
from engine.transcript import describe_ending, story


@dataclass(frozen=True)
class Sight:
    """What one of a person's seats may know at one moment."""

    seat: int
    role: str
    setup: Any
    view: Any
    position: str
    """The view in words."""
    news: Sequence[str]
    """The events that the person's seats saw since the last sight, in words."""
    ending: Sequence[str]
    """Why the match ended, if it has and no event says so."""


@dataclass(frozen=True)
class Choice:
    """What the seat must decide."""

    options: Sequence[Any]
    words: Sequence[str]
    picks: int
    limits: Sequence[int]
    open: bool
    check: Callable[[Answer], object]
    """Raises IllegalAnswer and plays nothing, so that a slip of the hand is not a forfeit."""

    def action(self, **fields: object) -> Any:
        return type(self.options[0])(**fields)

    def example(self) -> str:
        """The start of the longest option, in protobuf's text format."""
        longest = max(self.options, key=lambda option: option.ByteSize())
        text = text_format.MessageToString(longest, as_one_line=True)
        fields = " ".join(f"{name}: ..." for name in longest.DESCRIPTOR.fields_by_name)
        return shorten(text or fields, 100, placeholder=" ...")

    def parse(self, text: str) -> Any:
        """The Action that a person has typed in that format."""
        try:
            return text_format.Parse(text, self.action())
        except text_format.ParseError as error:
            raise BadInput(f"That is not a valid action: {error}") from None

    def answer_with(self, action: Any) -> bytes:
        """Raises BadInput if the rules refuse the Action."""
        data: bytes = action.SerializeToString()
        try:
            self.check(data)
        except IllegalAnswer as error:
            raise BadInput(f"You {error}. Try again.") from None
        return data


class Person(ABC):
    """Plays some seats of one match, with no clock."""

    def __init__(self, board: Board, seats: Sequence[int]) -> None:
        self.board, self.seats = board, seats
        self._seat, self._told = seats[0], 0

    @abstractmethod
    def see(self, sight: Sight) -> None:
        """Shows the match at a moment when the person has nothing to decide."""

    @abstractmethod
    async def decide(self, sight: Sight, choice: Choice) -> Answer:
        """Returns an answer that `choice.check` allows, or RESIGN."""

    def session(self) -> BotSession:
        """Each of the person's seats needs one."""
        return _PersonSession(self)

    def look(self, live_match: LiveMatch) -> None:
        self.see(_with_rules(live_match, self._sight))

    async def ask(self, live_match: LiveMatch, seat: int) -> Answer:
        self._seat = seat
        return await self.decide(*(_with_rules(live_match, f) for f in (self._sight, self._choice)))

    def _sight(self, match: Match) -> Sight:
        state, game, seat = match.state, self.board.game, self._seat
        lines: dict[int, str] = {}
        for own in self.seats:
            lines.update(story(state, own, self._told, is_playing=True))
        self._told = len(state.log)
        setup, view = state.setup(seat), game.decode("View", state._watched_view(seat))
        news = [line for _, line in sorted(lines.items())]
        ending = [] if match.waiting else describe_ending(match, seat)
        position = game.narrator.view(setup, view)
        return Sight(seat, state.role(seat), setup, view, position, news, ending)

    def _choice(self, match: Match) -> Choice:
        game, seat = self.board.game, self._seat
        question, setup = match.waiting[seat], match.state.setup(seat)
        options = [game.decode("Action", data) for data in match.options(seat)]
        words = [game.narrator.action(setup, option) for option in options]
        limits = question.limits or [1] * len(options)
        check = partial(_check, match, seat)
        return Choice(options, words, question.picks, limits, question.open, check)


@calls_rules
def _check(match: Match, seat: int, answer: Answer) -> None:
    match.check(seat, answer)


@calls_rules
def _with_rules(live_match: LiveMatch, read: Callable[[Match], Any]) -> Any:
    match = live_match.match
    try:
        return read(match)
    except RULES_ERRORS as error:
        raise GameError(GameFault.of(match.board, live_match.deal, match, error)) from None


class _PersonSession(BotSession):
    """Asks a person directly, so nothing is ever sent on its stream."""

    def __init__(self, person: Person) -> None:
        super().__init__(RemoteBot(BotStream()), NO_CLOCK)
        self._person = person

    async def ask(self, seat_states: list[SeatState]) -> list[Answer]:
        return [await self._person.ask(each.live_match, each.seat) for each in seat_states]

    async def take_turn(self) -> None:
        live_match = self.due[-1].live_match
        await super().take_turn()
        # Where the match now waits can give away a secret, such as that a seat has a card to play.
        # So in a game with secrets, a person sees it only when a bot would.
        if live_match.match.waiting and not self._person.board.game.hides_something:
            self._person.look(live_match)
