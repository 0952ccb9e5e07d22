"""A tiny game with each kind of secret, for tests that need rules to break or to look inside.

Two seats each hold a secret card. In a turn one hides a coin in a box, and draws a new card in
secret. Then the other opens two boxes, or one of them twice, and scores if it finds the coin.
"""

from dataclasses import replace

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from engine import Board, Game, Option, Outcome, Question, State

HIDE, DRAW, OPEN = 1, 2, 3
BOXES = (1, 2, 3, 4)
SIDES = ("first", "second")


def _messages(**kinds):
    file = FileDescriptorProto(name="tests/boxes.proto", package="tests", syntax="proto3")
    outer = file.message_type.add(name="Boxes")
    for kind, names in kinds.items():
        message = outer.nested_type.add(name=kind)
        for number, name in enumerate(names.split(), 1):
            field = message.field.add(name=name, number=number, type="TYPE_UINT32")
            if name in ("cards", "points", "opened"):
                field.label = FieldDescriptorProto.LABEL_REPEATED
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(added.message_types_by_name["Boxes"])


Boxes = _messages(
    Setup="turns extra",
    View="turn phase cards coin points opened found_in extra",
    Event="seat card coin opened extra",
    Action="box extra",
)


class BoxesState(State):
    def __init__(self, board, chance):
        super().__init__(board, chance)
        self.turn, self.phase, self.coin = 0, HIDE, 0
        self.points, self.cards = [0, 0], [0, 0]
        self.opened, self.found_in = [], 0
        self.deal()

    @property
    def hider(self):
        return self.turn % 2

    def deal(self):
        self.draw(0)
        self.draw(1)

    def draw(self, seat):
        self.cards[seat] = self.chance.die(f"cards {seat}")
        self.tell(Boxes.Event(seat=seat, card=self.cards[seat]), to=[seat])

    def hide(self, box):
        self.coin = box
        self.tell(Boxes.Event(seat=self.hider, coin=box), to=[self.hider])

    def open(self, boxes):
        self.tell(Boxes.Event(seat=1 - self.hider, opened=boxes, coin=self.coin))
        self.points[1 - self.hider] += self.coin in boxes
        self.opened, self.found_in, self.coin = list(boxes), self.coin, 0
        self.turn += 1
        if self.turn == self.board.options["turns"]:
            self.finish()

    def finish(self):
        ranks = [1 + (points < max(self.points)) for points in self.points]
        self.outcome = Outcome(SIDES, ranks, self.turn, self.points)

    def role(self, seat):
        return "player"

    def setup(self, seat):
        return Boxes.Setup(turns=self.board.options["turns"])

    def view(self, seat):
        return Boxes.View(
            turn=self.turn,
            phase=self.phase,
            cards=[card * (seat in (owner, None)) for owner, card in enumerate(self.cards)],
            coin=self.coin * (seat in (self.hider, None)),
            points=self.points,
            opened=self.opened,
            found_in=self.found_in,
        )

    def ask(self):
        if self.phase == HIDE:
            return [Question(self.hider, BOXES)]
        if self.phase == OPEN:
            return [Question(1 - self.hider, BOXES, picks=2, limits=(2, 1, 1, 1))]
        return []

    def play(self, answers):
        if self.phase == HIDE:
            self.hide(answers[0][0])
        elif self.phase == DRAW:
            self.draw(self.hider)
        else:
            self.open(answers[0])
        self.phase = self.phase % 3 + 1

    @staticmethod
    def action(move):
        return Boxes.Action(box=move)

    @classmethod
    def imagine(cls, seen, chance):
        state, view = cls(seen.board, chance), seen.view
        state.turn, state.phase, state.points = view.turn, view.phase, view.points[:]
        state.opened, state.found_in = view.opened[:], view.found_in
        state.cards, state.coin = view.cards[:], view.coin
        state.redraw(seen.seat, chance)
        return state

    def disguise(self, seat, chance):
        twin = self.clone()
        twin.redraw(seat, chance)
        return twin

    def redraw(self, seat, chance):
        self.cards[1 - seat] = chance.die("hidden card")
        if seat != self.hider and self.phase != HIDE:
            self.coin = chance.choice("hidden coin", BOXES)


GAME = Game(
    id="boxes",
    title="Boxes",
    summary="Hide a coin, and find the other's.",
    rules_version=1,
    seats=range(2, 3),
    default_seats=2,
    roles=("player",),
    sides=SIDES,
    state=BoxesState,
    types=Boxes,
    options=(Option("turns", 4, "How long a match is.", range(2, 7)),),
)
BOARD = Board(GAME, 2)


def variant(state=BoxesState, **facts):
    """The game with other rules or other facts."""
    return replace(GAME, state=state, **facts)
