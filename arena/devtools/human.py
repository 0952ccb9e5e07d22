"""Lets a person play from the terminal. They are sent just what a bot would be."""

import sys
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from bots import Bot, Turn
from bots.sdk.client import Matches, play
from engine.game import Board
from engine.match import IllegalAnswer, check
from engine.state import Question


class _Quit(Exception):
    """The person has had enough."""


class Terminal:
    """The one screen and keyboard that all the human seats of a match share."""

    def __init__(self, board: Board, seats: Sequence[int]) -> None:
        self._narrator = board.game.narrator
        self._summary = board.game.summary
        self._seats = seats
        self._in_use = threading.Lock()  # Seats that decide at once take turns at the keyboard.
        self._greeted = False
        self._told: Counter[bytes] = Counter()

    def play(self, address: str, token: str) -> None:
        """Plays one of the seats to the end. Each needs a thread of its own."""
        with suppress(_Quit):
            play(Matches(lambda seat: _Human(self), Bot.decide_many), address, token)

    def decide(self, turn: Turn) -> list[int]:
        with self._in_use:
            self._greet(turn)
            print()
            self._tell(turn)
            return self._ask(turn)

    def _greet(self, turn: Turn) -> None:
        if not self._greeted:
            *others, last = self._seats
            several = f"play seats {', '.join(map(str, others))} and {last}"
            you = several if others else f"are seat {last} ({turn.seat.role})"
            print(f"You {you}. Type q to give up.\n{self._summary}")
            self._greeted = True

    def _tell(self, turn: Turn) -> None:
        """Tells the events that no seat has shown yet.

        A seat is not sent an event's audience, so its nth of a kind counts as another seat's nth.
        """
        seen: Counter[bytes] = Counter()
        for event in turn.history:
            data = event.SerializeToString(deterministic=True)
            seen[data] += 1
            if seen[data] > self._told[data]:
                print(self._narrator.event(turn.seat.setup, event))
        self._told |= seen

    def _ask(self, turn: Turn) -> list[int]:
        seat, setup = turn.seat, turn.seat.setup
        print(f"\n{self._narrator.view(setup, turn.view).rstrip()}\n")
        for number, (option, limit) in enumerate(zip(turn.options, turn.limits, strict=True), 1):
            often = f" (up to {limit} times)" * (limit > 1)
            print(f"{number:>3}  {self._narrator.action(setup, option)}{often}")
        question = Question(seat.number, turn.options, turn.picks, turn.limits)
        wanted = "a number" if turn.picks == 1 else f"{turn.picks} numbers, with spaces between"
        while True:
            line = self._read(f"Seat {seat.number}, type {wanted}: ")
            try:
                choices = [int(word) - 1 for word in line.replace(",", " ").split()]
                check(question, choices)
            except (ValueError, IllegalAnswer):
                often = ", none more often than it allows" * (turn.picks > 1)
                print(f"That is no answer. Type {wanted}, from 1 to {len(turn.options)}{often}.")
            else:
                return choices

    def _read(self, prompt: str) -> str:
        print(prompt, end="", flush=True)
        # Unbuffered, since a thread that holds the lock of sys.stdin would block the exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            line = keys.readline(1000).decode(errors="replace")
        if not line or line.strip().lower() in ("q", "quit"):
            print()
            raise _Quit
        return line


class _Human(Bot):
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def decide(self, turn: Turn) -> list[int]:
        return self._terminal.decide(turn)
