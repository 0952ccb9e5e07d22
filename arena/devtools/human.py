"""Lets a person play from the terminal."""

import asyncio
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future

from arena.devtools.person import Choice, Person, Sight
from engine.errors import BadInput
from engine.game import Board
from engine.match import RESIGN, Answer

_MAX_LINE_BYTES = 1 << 18


class Terminal(Person):
    """The one screen and keyboard that all the human seats of a match share."""

    def __init__(self, board: Board, seats: Sequence[int]) -> None:
        super().__init__(board, seats)
        self._greeted = False

    def see(self, sight: Sight) -> None:
        for line in sight.news:
            print(line)

    async def decide(self, sight: Sight, choice: Choice) -> Answer:
        self._greet(sight)
        print()
        self.see(sight)
        print(f"\n{sight.position.rstrip()}\n")
        for number, (text, limit) in enumerate(zip(choice.words, choice.limits, strict=True), 1):
            often = f" (up to {limit} times)" if limit > 1 else ""
            print(f"{number:>3}  {text}{often}")
        if choice.open:
            print(f"You may also type an action of your own, such as: {choice.example()}")
        or_action = " or an action" if choice.open else ""
        while True:
            line = await _input(f"Seat {sight.seat}, type {_wanted(choice)}{or_action}: ")
            if not line or line.strip().lower() in ("q", "quit"):
                print()
                return RESIGN
            try:
                return _answer(choice, line.strip())
            except BadInput as error:
                print(error)

    def _greet(self, sight: Sight) -> None:
        if not self._greeted:
            *others, last = self.seats
            several = f"play seats {', '.join(map(str, others))} and {last}"
            you = several if others else f"are seat {last} ({sight.role})"
            print(f"You {you}. Type q to give up.\n{self.board.game.summary}")
            self._greeted = True


def _wanted(choice: Choice) -> str:
    return "a number" if choice.picks == 1 else f"{choice.picks} numbers, with spaces between"


def _answer(choice: Choice, line: str) -> Answer:
    if line in choice.words and not line[:1].isdigit():
        line = str(choice.words.index(line) + 1)
    if choice.open and line[:1].isalpha():
        return choice.answer_with(choice.parse(line))
    try:
        choices = [int(word) - 1 for word in line.replace(",", " ").split()]
        choice.check(choices)
    except ValueError:
        often = ", none more often than it allows" if choice.picks > 1 else ""
        own = f", or an action such as {choice.example()}" if choice.open else ""
        numbers = f"{_wanted(choice)}, from 1 to {len(choice.options)}"
        raise BadInput(f"That is not a valid answer. Type {numbers}{often}{own}.") from None
    return choices


async def _input(prompt: str) -> str:
    """Reads on a daemon thread and with no buffer, so that Ctrl-C need not wait for a line."""
    typed: Future[bytes] = Future()
    typed.set_running_or_notify_cancel()

    def read() -> None:
        try:
            with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
                typed.set_result(keys.readline(_MAX_LINE_BYTES))
        except Exception as error:
            typed.set_exception(error)

    print(prompt, end="", flush=True)
    threading.Thread(target=read, daemon=True).start()
    return (await asyncio.wrap_future(typed)).decode(errors="replace")
