"""A game of four bids whose rules fail on request, in one deal of every `rarity`."""

import os
import time
from dataclasses import replace

from engine import Option, Outcome, Question, State
from tests.support import wager
from tests.support.auction import SIDES, Auction

FIXED = "FAULTY_GAME_IS_FIXED"
"""With this environment variable, the rules never fail."""
PLACES = ("deal", "ask", "play", "view", "setup", "events", "options", "outcome")


def _padded(kind, size):
    """A message with an unknown field of about this size."""
    length = bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21])
    return kind.FromString(b"\xfa\x07" + length + bytes(size))


class FaultyState(State):
    def __init__(self, board, chance):
        super().__init__(board, chance)
        self.turns = 0
        self.is_odd = not chance.below("odd", board.options["rarity"]) and FIXED not in os.environ
        self.size("deal", turn=0)

    def size(self, place, turn=2):
        """Fails if this is the place. Otherwise returns how many bytes to add here."""
        options = self.board.options
        if not (self.is_odd and place == options["place"] and turn == self.turns):
            return 0
        while options["how"] == "hang":
            try:
                time.sleep(0.01)
            except Exception:
                continue
        if options["how"] == "raise":
            raise RuntimeError("\x1b[31mrare position\x1b[0m")
        return options["kib"] << 10

    def role(self, seat):
        return SIDES[seat]

    def setup(self, seat):
        return _padded(Auction.Setup, self.size("setup", self.turns))

    def view(self, seat):
        return _padded(Auction.View, self.size("view"))

    def ask(self):
        self.size("ask")
        return [Question(seat, range(2 + self.size("options") // 64)) for seat in (0, 1)]

    def play(self, answers):
        self.size("play")
        size = self.size("events", 1)
        (first,), (second,) = answers
        self.tell(_padded(Auction.Event, size) if size else Auction.Event(bid=2 * first + second))
        self.turns += 1
        if self.turns == 4:
            sides = ["nobody"] * 2 if self.size("outcome", 4) else SIDES
            self.outcome = Outcome(sides, [1 + (first < second), 1 + (second < first)], 4)

    @staticmethod
    def action(move):
        return Auction.Action(bid=move, ignored=[1] * (60 if move > 1 else 0))


GAME = replace(
    wager.GAME,
    id="faulty",
    state=FaultyState,
    scoring=None,
    options=(
        Option("place", "play", "Where the rules fail.", PLACES),
        Option("how", "raise", "How they fail.", ("raise", "hang", "grow")),
        Option("kib", 1100, "How large the part grows.", range(1, 8000)),
        Option("rarity", 8, "They fail in one deal of so many.", range(1, 100)),
    ),
)
