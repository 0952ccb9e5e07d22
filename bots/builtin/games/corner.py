"""Bots for `corner`. Both measure value in coins. A rank is worth the coins that it costs."""

from functools import cache
from itertools import product
from typing import TypeAlias

from bots import Bot, Turn
from copsarena.v1.corner_pb2 import Corner

Space: TypeAlias = Corner.Space.ValueType

DUTIES = frozenset(
    {Corner.SPACE_TRAINING, Corner.SPACE_CRIME_SCENE, Corner.SPACE_JAIL, Corner.SPACE_COURT}
)
RANK = 5
PAYS = {
    Corner.SPACE_SPECIAL_ASSIGNMENT: 1,
    Corner.SPACE_VEHICLE_PURSUIT: 1,
    Corner.SPACE_DISPATCH: RANK / 5,
    Corner.SPACE_GOLD_BADGE: RANK / 5 + 0.4,
    Corner.SPACE_CAR_STOP: 2 / 3,
    Corner.SPACE_SWAT: RANK / 6,
    Corner.SPACE_INTERNAL_AFFAIRS: -RANK,
    **dict.fromkeys(DUTIES, 1),
}
"""What a space pays at once, on average, with a duty counted as a coin."""

# The expert's weights, which were tuned by playing matches.
THROW = 2.2
"""The value of one more throw."""
DUTY_CARD = (1.2, 1.4, 1.8, 2.6)
"""The value of a new duty card, by how many are held."""
SAFE_LEAD = 3
"""The lead in Top Cop points that the expert wants before it pays to end the match."""


class Greedy(Bot):
    """Buys every promotion unless coins score, and moves to the space that pays most at once."""

    def decide(self, turn: Turn) -> Corner.Action:
        if turn.view.phase == Corner.PHASE_OFFER:
            return Corner.Action(promote=not self.seat.setup.top_cop)
        track, here = self.seat.setup.track, turn.view.officers[self.seat.number].position
        options: list[Corner.Action] = turn.options
        return max(options, key=lambda o: PAYS.get(track[(here + o.distance) % len(track)], 0))


class Expert(Bot):
    """Collects duty cards, chases the leaders, and looks one throw ahead."""

    def start(self) -> None:
        self.track: tuple[Space, ...] = tuple(self.seat.setup.track)

    def decide(self, turn: Turn) -> Corner.Action:
        self.view: Corner.View = turn.view
        self.rivals: list[Corner.Officer] = list(self.view.officers)
        self.me: Corner.Officer = self.rivals.pop(self.seat.number)
        self.held = frozenset(self.me.duties)
        if self.view.phase == Corner.PHASE_OFFER:
            return Corner.Action(promote=self.wants_promotion())
        value = self.top_cop_value if self.seat.setup.top_cop else self.race_value
        options: list[Corner.Action] = turn.options
        return max(options, key=lambda option: value(option.distance))

    def wants_promotion(self) -> bool:
        if not self.seat.setup.top_cop:
            return True
        # Coins score and ranks don't, so only the leader pays, to stop the match sooner.
        setup, me = self.seat.setup, self.me
        keeps_place = all(not 0 <= me.coins - o.coins <= setup.promotion_price for o in self.rivals)
        stops_match = me.rank + 2 == len(setup.rank_names)
        return self.lead() > 0 and (keeps_place or (stops_match and self.lead() >= SAFE_LEAD))

    def lead(self) -> int:
        return self.me.points - max(rival.points for rival in self.rivals)

    def race_value(self, distance: int) -> float:
        """What a move is worth in the race to be Chief."""
        position = (self.me.position + distance) % len(self.track)
        space = self.track[position]
        value = pays(space, self.held)
        if self.view.pursuit:
            value += self.pursuit_value(self.me.position, distance)
        if space == Corner.SPACE_INTERNAL_AFFAIRS and not self.me.rank:
            value += RANK - min(2, self.me.coins)
        if space == Corner.SPACE_VEHICLE_PURSUIT:
            value += self.pursuit_value(position, 7)
        if self.view.doubles and space in (
            Corner.SPACE_VEHICLE_PURSUIT,  # Its throw is the one that the double has earned.
            Corner.SPACE_SWAT,
            Corner.SPACE_OFFICER_INJURY,
        ):
            value -= THROW
        if space in (Corner.SPACE_OFFICER_INJURY, Corner.SPACE_BOMB_SQUAD):
            position = 0
        return value + next_throw_value(self.track, position, (self.held | {space}) & DUTIES)

    def pursuit_value(self, origin: int, distance: int) -> float:
        """The value of the ranks that a pursuit takes. Each rank makes a rival twice the threat."""
        threat = sum(1 << rival.rank for rival in self.rivals)
        return sum(
            RANK * (1 << rival.rank) / threat
            for rival in self.rivals
            if rival.rank and 0 < (rival.position - origin) % len(self.track) < distance
        )

    def top_cop_value(self, distance: int) -> float:
        """What a move is worth under Top Cop, where the leader also wants to be Chief soon."""
        space = self.track[(self.me.position + distance) % len(self.track)]
        return self.scores(space) + (PAYS.get(space, 0) / RANK if self.lead() > 0 else 0)

    def scores(self, space: Space) -> float:
        """The value of a space for Top Cop points. It is highest where the seats are close."""
        me = self.me
        if space == Corner.SPACE_DISPATCH:
            return closeness(me.dispatch_cards, [rival.dispatch_cards for rival in self.rivals])
        if space == Corner.SPACE_CAR_STOP:
            return closeness(me.car_stop_cards, [rival.car_stop_cards for rival in self.rivals])
        if space in DUTIES - self.held:
            return -1 if len(self.held) == len(DUTIES) - 1 else 1  # The fourth takes all four away.
        coin = closeness(me.coins, [rival.coins for rival in self.rivals])
        if space in (Corner.SPACE_SPECIAL_ASSIGNMENT, *self.held):
            return coin
        return coin + 1 if space == Corner.SPACE_VEHICLE_PURSUIT else 0


def closeness(mine: int, theirs: list[int]) -> float:
    """A rough chance that one more coin or card wins or keeps a place in its category."""
    return sum(3 / (3 + abs(mine - amount)) for amount in theirs) / len(theirs)


@cache
def pays(space: Space, held: frozenset[Space]) -> float:
    """What a space is worth to a seat that holds these duty cards."""
    if space in DUTIES - held:
        return DUTY_CARD[len(held)]
    if space == Corner.SPACE_GOLD_BADGE:
        return RANK / 5 + sum(pays(duty, held) for duty in DUTIES) / 10
    if space == Corner.SPACE_CAR_STOP:
        return (1 + pays(Corner.SPACE_JAIL, held)) / 3
    if space == Corner.SPACE_VEHICLE_PURSUIT:
        return 1 + THROW
    if space == Corner.SPACE_BOMB_SQUAD:
        return 1  # Whoever lands there throws first.
    return PAYS.get(space, 0)


@cache
def next_throw_value(track: tuple[Space, ...], position: int, held: frozenset[Space]) -> float:
    """What the next throw from a position is worth, on average, if it is used well."""
    held = frozenset() if held == DUTIES else held
    ahead = [pays(track[(position + distance) % len(track)], held) for distance in range(13)]
    throws = list(product(range(1, 7), repeat=2))
    return sum(max(ahead[a], ahead[b], ahead[a + b]) for a, b in throws) / len(throws)


BOTS = {"greedy": Greedy, "expert": Expert}
