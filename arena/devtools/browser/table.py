"""A match between a person in a browser and bots. It holds what the page shows."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from arena.devtools.browser.plain import plain
from arena.devtools.person import Choice, Person, Sight
from engine.errors import ArenaError, BadInput
from engine.game import Board
from engine.match import RESIGN, Answer, IllegalAnswer
from engine.program.game import ProgramGame
from engine.referee.live_match import LiveMatch


class Abandoned(ArenaError):
    """The person has left the match."""


@dataclass(frozen=True)
class Patience:
    """After how many seconds a match counts as abandoned."""

    without_page: float
    without_move: float = math.inf


class Table(Person):
    def __init__(
        self, board: Board, seats: Sequence[int], names: Sequence[str], patience: Patience
    ) -> None:
        """`names` has the player of each seat."""
        super().__init__(board, seats)
        self.names, self.patience = names, patience
        self.picture = None if isinstance(board.game, ProgramGame) else board.game.picture
        """A program's picture draws what it shows to a replay, which no seat may see."""
        self.step = 0
        """Counts the changes of the page. A move names the step that it answers."""
        self._shown: dict[str, object] = {}
        self._story: list[str] = []
        self._ending: Sequence[str] = ()
        self._asking: tuple[Choice, asyncio.Future[Answer]] | None = None
        self._changed, self._has_seen_end = asyncio.Event(), asyncio.Event()
        self._deadline: asyncio.Timeout | None = None
        self._move_by = math.inf

    @property
    def is_over(self) -> bool:
        return "ending" in self._shown

    def see(self, sight: Sight) -> None:
        self._ending = sight.ending
        self._story += filter(None, sight.news)
        shown = {"seat": sight.seat, "role": sight.role, "position": sight.position}
        drawn = {"setup": plain(sight.setup), "view": plain(sight.view)} if self.picture else {}
        self._show(**shown, **drawn)

    async def decide(self, sight: Sight, choice: Choice) -> Answer:
        self.see(sight)
        self._show(choice=self._describe(choice))
        answer = asyncio.Future[Answer]()
        self._asking = choice, answer
        self._move_by = asyncio.get_running_loop().time() + self.patience.without_move
        self._renew()
        try:
            return await answer
        finally:
            self._asking, self._move_by = None, math.inf
            self._show(choice=None)
            self._renew()

    def finish(self, live_match: LiveMatch) -> None:
        """Shows the result. Like a bot, the person learns only the ranks and the scores."""
        outcome, why = live_match.outcome, list(self._ending)
        for fault in live_match.faults:
            # Another seat's details may quote its answer or its output.
            detail = f"it {fault.detail}" if fault.seat in self.seats else fault.kind
            why.append(f"Seat {fault.seat} forfeited: {detail}.")
        verdict = _verdict(outcome.ranks, self.seats)
        results = {"ranks": list(outcome.ranks), "scores": list(outcome.scores or ())}
        self._show(ending={"verdict": verdict, "why": " ".join(why), **results})

    def stop(self, why: str) -> None:
        """Shows that the match has ended with no result, unless it has one."""
        if not self.is_over:
            self._show(choice=None, ending={"verdict": "The match has stopped.", "why": why})

    @asynccontextmanager
    async def until_abandoned(self) -> AsyncIterator[None]:
        """Cancels the code inside, and raises Abandoned, once the person has left."""
        try:
            async with asyncio.timeout(None) as deadline:
                self._deadline = deadline
                self._renew()
                yield
        except TimeoutError:
            if not deadline.expired():
                raise
            raise Abandoned("No one was playing, so the match was ended.") from None
        finally:
            self._deadline = None

    async def wait_until_end_is_seen(self) -> None:
        await self._has_seen_end.wait()

    async def state(self, after: int, lines: int, seconds: float) -> dict[str, object]:
        """All that the page shows, but for the first `lines` of the story.

        If the page has the current step already, this waits up to `seconds` for the next.
        """
        self._renew()
        if after == self.step:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)
        if self.is_over:
            self._has_seen_end.set()
        return {"step": self.step, "story": self._story[lines:], **self._shown}

    def pick(self, step: int, choices: Sequence[int]) -> None:
        if choice := self._choice_at(step):
            try:
                choice.check(choices)
            except IllegalAnswer as error:
                raise BadInput(f"You {error}. Try again.") from None
            self._answer(choices)

    def type(self, step: int, text: str) -> None:
        if choice := self._choice_at(step):
            is_text = isinstance(self.board.game, ProgramGame)
            self._answer(
                choice.answer_with(choice.action(text=text) if is_text else choice.parse(text))
            )

    def resign(self, step: int) -> None:
        if self._choice_at(step):
            self._answer(RESIGN)

    def _choice_at(self, step: int) -> Choice | None:
        """None for a move that was sent twice, or from a page that is out of date."""
        is_open = self._asking and step == self.step and not self._asking[1].done()
        return self._asking[0] if self._asking and is_open else None

    def _answer(self, answer: Answer) -> None:
        assert self._asking is not None
        self._asking[1].set_result(answer)

    def _describe(self, choice: Choice) -> dict[str, object]:
        example = None
        if choice.open:
            is_text = isinstance(self.board.game, ProgramGame)
            example = choice.options[0].text if is_text else choice.example()
        return {
            "words": choice.words,
            "actions": list(map(plain, choice.options)) if self.picture else [],
            "picks": choice.picks,
            "limits": list(choice.limits),
            "example": example,
        }

    def _show(self, **parts: object) -> None:
        self._shown |= parts
        self.step += 1
        self._changed.set()
        self._changed = asyncio.Event()

    def _renew(self) -> None:
        if self._deadline and not self._deadline.expired():
            now = asyncio.get_running_loop().time()
            self._deadline.reschedule(min(now + self.patience.without_page, self._move_by))


def _verdict(ranks: Sequence[int], seats: Sequence[int]) -> str:
    own = {ranks[seat] for seat in seats}
    if len(set(ranks)) == 1:
        return "It is a draw."
    if own == {min(ranks)}:
        return "You won."
    return "You lost." if own == {max(ranks)} else "The match is over."
