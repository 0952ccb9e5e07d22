"""Lets a person play a seat from the terminal. They are sent just what a bot would be."""

import sys
from collections.abc import Iterable
from typing import Any

from bots import Bot, Turn
from bots.sdk.client import Matches, play
from engine.game import Board
from engine.match import IllegalAnswer, check
from engine.state import Question


class _Leaves(Exception):
    """The person has had enough."""


class _Human(Bot):
    def __init__(self, board: Board) -> None:
        self._narrator = board.game.narrator

    def start(self) -> None:
        print(f"You are seat {self.seat.number} ({self.seat.role}). Type q to give up.")

    def decide(self, turn: Turn) -> list[int]:
        setup = self.seat.setup
        print()
        self._tell(turn.events)
        print(f"\n{self._narrator.view(setup, turn.view).rstrip()}\n")
        for number, (option, limit) in enumerate(zip(turn.options, turn.limits, strict=True), 1):
            often = f" (up to {limit} times)" * (limit > 1)
            print(f"{number:>3}  {self._narrator.action(setup, option)}{often}")
        question = Question(self.seat.number, turn.options, turn.picks, turn.limits)
        wanted = "a number" if turn.picks == 1 else f"{turn.picks} numbers, with spaces between"
        while True:
            words = (
                self._read(f"Seat {self.seat.number}, type {wanted}: ").replace(",", " ").split()
            )
            try:
                choices = [int(word) - 1 for word in words]
                check(question, choices)
            except (ValueError, IllegalAnswer):
                often = ", none more often than it allows" * (turn.picks > 1)
                print(f"That is no answer. Type {wanted}, from 1 to {len(turn.options)}{often}.")
            else:
                return choices

    def _tell(self, events: Iterable[Any]) -> None:
        for event in events:
            print(self._narrator.event(self.seat.setup, event))

    def _read(self, prompt: str) -> str:
        print(prompt, end="", flush=True)
        # Unbuffered, since a thread that holds the lock of sys.stdin would block the exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            line = keys.readline(1000).decode(errors="replace")
        if not line or line.strip().lower() in ("q", "quit"):
            print()
            raise _Leaves
        return line


def play_as_human(board: Board, address: str, token: str) -> None:
    try:
        play(Matches(lambda seat: _Human(board), Bot.decide_many), address, token)
    except _Leaves:
        return
