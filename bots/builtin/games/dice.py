"""Bots for `dice`. They have something to decide only on a board with `rerolls`."""

from bots import Bot, Turn, param
from copsarena.v1.dice_pb2 import Dice

FACES = range(1, 7)
TURNS_MISSED = {4: 2, 5: 1}
AVERAGE_THROW = 2

# The greedy bot's weights, in points. They are parameters, to try `arena tune` on.
THRESHOLD = param("threshold", float(AVERAGE_THROW))
"""It keeps a throw that is worth more than this."""
SKIP = param("skip", 0.0)
"""What it is worth that a throw makes seats miss turns."""
THRIFT = param("thrift", 0.0)
"""The threshold is this much lower for the last token, and half of that for the one before."""

# The expert's weights, which were tuned by playing matches.
MISSED_TURN = 3
"""What it is worth, in points, to make a seat miss its turn."""
TOP_PRICE = 2
"""The gain in points that the expert wants for a token while the end is still far away."""
HASTE = {"robber": 2.5, "cop": 8}
"""The price is halved when this many points are left for each token. Cops spend tokens early."""
SAFE_LEAD = 8


class Greedy(Bot):
    """Throws again unless the throw is above average, so it soon runs out of tokens."""

    def decide(self, turn: Turn) -> Dice.Action:
        view, die = turn.view, turn.view.last_throw.die
        skips = die in TURNS_MISSED and die != view.previous
        worth = deducts(self.seat.setup, view, die) + (SKIP if skips else 0)
        return Dice.Action(reroll=worth <= THRESHOLD - THRIFT / view.tokens[self.seat.number])


class Expert(Bot):
    """Values every effect of a throw, and saves its tokens for the largest gains."""

    def decide(self, turn: Turn) -> Dice.Action:
        view = turn.view
        points = view.points[:]
        values = {die: self.value(view, points, die) for die in FACES}
        gain = sum(values.values()) / len(FACES) - values[view.last_throw.die]
        return Dice.Action(reroll=gain > self.price(points, view.tokens[self.seat.number]))

    def value(self, view: Dice.View, points: list[int], die: int) -> float:
        """What a throw does for this side, in points."""
        if die == view.previous:
            return 0
        me = seat = self.seat.number
        value = min(deducts(self.seat.setup, view, die), points[me]) * weight(points, me)
        for _ in range(TURNS_MISSED.get(die, 0)):
            seat = next(s % 4 for s in range(seat + 1, seat + 5) if points[s % 4])
            value += MISSED_TURN * weight(points, seat) * (-1 if seat % 2 == me % 2 else 1)
        return value

    def price(self, points: list[int], tokens: int) -> float:
        """The smallest gain that is worth a token. It falls as the end or the cops come near."""
        robbers, cops = points[::2], points[1::2]
        to_go = min(points[self.seat.number], max(robbers))
        if self.seat.setup.catch_rule == Dice.CATCH_ANY:
            lead = min(cops) - max(robbers)
        else:
            lead = sum(cops) - sum(robbers)
        patience = to_go / (to_go + HASTE[self.seat.role] * tokens)
        return TOP_PRICE * patience * min(1, (lead + AVERAGE_THROW) / (SAFE_LEAD + AVERAGE_THROW))


def deducts(setup: Dice.Setup, view: Dice.View, die: int) -> int:
    """The points that a throw takes off, with an average extra throw after a 6."""
    if die == view.previous:
        return 0
    return setup.worth[die - 1] + (AVERAGE_THROW if die == 6 else 0)


def weight(points: list[int], seat: int) -> float:
    """How much a seat's points matter. A partner that reaches 0 early costs its side turns."""
    return 2 * points[seat] / (points[seat] + points[(seat + 2) % 4])


BOTS = {"greedy": Greedy, "expert": Expert}
