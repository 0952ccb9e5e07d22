"""A tiny game with open questions: two seats bid any amount, at once, from secret purses.

The higher bid is paid and wins a point. Only the amounts 0 and 1 are listed.
"""

from dataclasses import replace

from google.protobuf import descriptor_pool, message_factory, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from engine import Board, Game, IllegalAction, Option, Outcome, Question, State

SIDES = ("first", "second")
_FILE = """
name: "tests/auction.proto" package: "tests" syntax: "proto3"
message_type {
  name: "Auction"
  nested_type { name: "Setup" field { name: "lots" number: 1 type: TYPE_UINT32 } }
  nested_type {
    name: "View"
    field { name: "lot" number: 1 type: TYPE_UINT32 }
    field { name: "purses" number: 2 type: TYPE_UINT32 label: LABEL_REPEATED }
    field { name: "points" number: 3 type: TYPE_UINT32 label: LABEL_REPEATED }
  }
  nested_type { name: "Event" field { name: "bid" number: 1 type: TYPE_INT64 } }
  nested_type {
    name: "Action"
    field { name: "bid" number: 1 type: TYPE_INT64 }
    field { name: "ignored" number: 2 type: TYPE_INT32 label: LABEL_REPEATED }
  }
}
"""
_added = descriptor_pool.Default().AddSerializedFile(
    text_format.Parse(_FILE, FileDescriptorProto()).SerializeToString()
)
Auction = message_factory.GetMessageClass(_added.message_types_by_name["Auction"])


class AuctionState(State):
    def __init__(self, board, chance):
        super().__init__(board, chance)
        self.lot, self.points = 0, [0, 0]
        self.purses = [self.draw_purse(chance) for _ in SIDES]

    @staticmethod
    def draw_purse(chance):
        return 20 + chance.below("purses", 100)

    def role(self, seat):
        return "bidder"

    def setup(self, seat):
        return Auction.Setup(lots=self.board.options["lots"])

    def view(self, seat):
        purses = [purse * (seat in (owner, None)) for owner, purse in enumerate(self.purses)]
        return Auction.View(lot=self.lot, purses=purses, points=self.points)

    def ask(self):
        return [Question(seat, range(2)[: self.purses[seat] + 1], open=True) for seat in (0, 1)]

    def accept(self, seat, action):
        if not 0 <= action.bid <= self.purses[seat]:
            raise IllegalAction(f"a bid must be from 0 to {self.purses[seat]}, not {action.bid}")
        return action.bid

    def play(self, answers):
        bids = [bid for (bid,) in answers]
        for seat, bid in enumerate(bids):
            self.tell(Auction.Event(bid=bid), to=[seat])
            if bid > bids[1 - seat]:
                self.purses[seat] -= bid
                self.points[seat] += 1
        self.lot += 1
        if self.lot == self.board.options["lots"]:
            ranks = [1 + (points < max(self.points)) for points in self.points]
            self.outcome = Outcome(SIDES, ranks, self.lot, self.points)

    @staticmethod
    def action(move):
        return Auction.Action(bid=move)

    @classmethod
    def imagine(cls, seen, chance):
        state, view = cls(seen.board, chance), seen.view
        state.lot, state.points = view.lot, view.points[:]
        state.purses[seen.seat] = view.purses[seen.seat]
        return state

    def disguise(self, seat, chance):
        twin = self.clone()
        twin.purses[1 - seat] = self.draw_purse(chance)
        return twin


GAME = Game(
    id="auction",
    title="Auction",
    summary="Bid any amount for each lot.",
    rules_version=1,
    seats=range(2, 3),
    default_seats=2,
    roles=("bidder",),
    sides=SIDES,
    state=AuctionState,
    types=Auction,
    options=(Option("lots", 4, "How long a match is.", range(1, 7)),),
)
BOARD = Board(GAME, 2)


def variant(**methods):
    """The game with some methods of its rules replaced."""
    return replace(GAME, state=type("Variant", (AuctionState,), methods))


def bid(amount, **fields):
    return Auction.Action(bid=amount, **fields).SerializeToString()
