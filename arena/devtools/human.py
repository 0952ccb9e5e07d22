"""Lets a person play from the terminal. They are sent just what a bot would be."""

import sys
import textwrap
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from google.protobuf import text_format

from bots import Bot, Turn
from bots.sdk.client import Matches, play
from engine.game import Board
from engine.match import IllegalAnswer, Match

_MAX_LINE_BYTES = 1 << 18


class _Quit(Exception):
    """The person has given up the match."""


class Terminal:
    """The one screen and keyboard that all the human seats of a match share."""

    match: Match
    """Used only to check an answer before it is sent, so that a typing error is not a forfeit."""

    def __init__(self, board: Board, seats: Sequence[int]) -> None:
        self._narrator = board.game.narrator
        self._summary = board.game.summary
        self._seats = seats
        self._in_use = threading.Lock()  # Seats that decide at once take turns at the keyboard.
        self._greeted = False
        self._printed: Counter[bytes] = Counter()

    def play(self, address: str, token: str) -> None:
        """Plays one of the seats to the end. Each needs a thread of its own."""
        with suppress(_Quit):
            play(Matches(lambda seat: _Human(self), Bot.decide_many), address, token)

    def decide(self, turn: Turn) -> Any:
        with self._in_use:
            self._greet(turn)
            print()
            self._print_events(turn)
            return self._ask(turn)

    def _greet(self, turn: Turn) -> None:
        if not self._greeted:
            *others, last = self._seats
            several = f"play seats {', '.join(map(str, others))} and {last}"
            you = several if others else f"are seat {last} ({turn.seat.role})"
            print(f"You {you}. Type q to give up.\n{self._summary}")
            self._greeted = True

    def _print_events(self, turn: Turn) -> None:
        """Prints the events that have not been printed for another seat.

        A seat does not know who else saw an event. So the nth copy of an event in one seat's
        history is taken to be the nth copy in another's.
        """
        seen: Counter[bytes] = Counter()
        for event in turn.history:
            data = event.SerializeToString(deterministic=True)
            seen[data] += 1
            if seen[data] > self._printed[data]:
                print(self._narrator.event(turn.seat.setup, event))
        self._printed |= seen

    def _ask(self, turn: Turn) -> Any:
        seat, setup = turn.seat, turn.seat.setup
        print(f"\n{self._narrator.view(setup, turn.view).rstrip()}\n")
        for number, (option, limit) in enumerate(zip(turn.options, turn.limits, strict=True), 1):
            often = f" (up to {limit} times)" * (limit > 1)
            print(f"{number:>3}  {self._narrator.action(setup, option)}{often}")
        wanted = "a number" if turn.picks == 1 else f"{turn.picks} numbers, with spaces between"
        if turn.open:
            print(f"You may also type an action of your own, such as: {_example(turn)}")
        while True:
            line = self._read(f"Seat {seat.number}, type {wanted}{' or an action' * turn.open}: ")
            if turn.open and line.lstrip()[:1].isalpha():
                try:
                    action = text_format.Parse(line, turn.Action())
                    self.match.check(seat.number, action.SerializeToString())
                except text_format.ParseError as error:
                    print(f"That is not a valid action: {error}")
                except IllegalAnswer as error:
                    print(f"You {error}. Try again.")
                else:
                    return action
                continue
            try:
                choices = [int(word) - 1 for word in line.replace(",", " ").split()]
                self.match.check(seat.number, choices)
            except ValueError:
                often = ", none more often than it allows" * (turn.picks > 1)
                last = len(turn.options)
                own = f", or an action such as {_example(turn)}" if turn.open else ""
                print(f"That is not a valid answer. Type {wanted}, from 1 to {last}{often}{own}.")
            else:
                return choices

    def _read(self, prompt: str) -> str:
        print(prompt, end="", flush=True)
        # Unbuffered, since a thread that holds the lock of sys.stdin would block the exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            line = keys.readline(_MAX_LINE_BYTES).decode(errors="replace")
        if not line or line.strip().lower() in ("q", "quit"):
            print()
            raise _Quit
        return line


def _example(turn: Turn) -> str:
    """The start of the longest option, in protobuf's text format."""
    longest = max(turn.options, key=lambda option: option.ByteSize())
    text = text_format.MessageToString(longest, as_one_line=True)
    fields = " ".join(f"{name}: ..." for name in longest.DESCRIPTOR.fields_by_name)
    return textwrap.shorten(text or fields, 100, placeholder=" ...")


class _Human(Bot):
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def decide(self, turn: Turn) -> Any:
        return self._terminal.decide(turn)
