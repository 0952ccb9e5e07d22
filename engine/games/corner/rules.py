"""The rules of Cop's Corner. A step is at most one throw and its effects."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Self

from copsarena.v1.corner_pb2 import Corner
from engine.chance import Chance
from engine.game import Board
from engine.games.corner import events
from engine.games.corner.officer import Officer, places, top_cop_points
from engine.games.corner.pieces import (
    CAR_STOP_CARDS,
    CHIEF,
    DISPATCH_CARDS,
    DUTIES,
    MATCHING_SECTOR,
    RANKS,
    SPINNER,
    START,
    TRACK,
    Space,
)
from engine.games.rolloff import RollOff
from engine.state import Outcome, Question, Seen, State

SIDES = tuple(f"seat {seat}" for seat in range(6))
PROMOTION_PRICE = 5
FINE = 2
TOO_MANY_DOUBLES = 3
DEFUSING_TOTAL = 7
TURN_LIMIT = 2000


class Offer(Enum):
    """The answers to the offer of a promotion. They are not bools, as True equals distance 1."""

    DECLINE = auto()
    PAY = auto()


Move = Offer | int
_OFFER = tuple(Offer)


class CornerState(State[Move]):
    """A match of `corner`. A move is an answer to the offer, or a distance."""

    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self.top_cop: bool = board.options["top_cop"]
        self.pick_dice: bool = board.options["pick_dice"]
        self.officers = [Officer(seat) for seat in range(board.seats)]
        self.opening = RollOff(board.seats)
        self.phase = Corner.PHASE_OPENING
        self.active = self.officers[0]
        """The officer who throws or decides next."""
        self.last_throw: tuple[int, int, int, Corner.Purpose.ValueType] | None = None
        """The seat, its two dice and why they were thrown."""
        self.doubles = 0
        self.pursuit = False
        self.turns = 0
        self.ending = Corner.ENDING_UNSPECIFIED

    def role(self, seat: int) -> str:
        return "officer"

    def setup(self, seat: int) -> Corner.Setup:
        return Corner.Setup(
            track=TRACK,
            spinner=SPINNER,
            rank_names=RANKS,
            promotion_price=PROMOTION_PRICE,
            turn_limit=TURN_LIMIT,
            top_cop=self.top_cop,
            pick_dice=self.pick_dice,
        )

    def view(self, seat: int | None) -> Corner.View:
        view = Corner.View(
            phase=self.phase,
            seat=self.active.seat,
            last_throw=events.threw(*self.last_throw).threw if self.last_throw else None,
            doubles=self.doubles,
            pursuit=self.pursuit,
            turns=self.turns,
            ending=self.ending,
        )
        for officer in self.officers:
            officer.add_to(view)
        if self.top_cop:
            for shown, points in zip(view.officers, top_cop_points(self.officers), strict=True):
                shown.points = points
        return view

    @staticmethod
    def action(move: Move) -> Corner.Action:
        if isinstance(move, Offer):
            return Corner.Action(promote=move is Offer.PAY)
        return Corner.Action(distance=move)

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        state, view, throw = cls(seen.board, chance), seen.view, seen.view.last_throw
        state.officers = [
            Officer.from_view(seat, shown) for seat, shown in enumerate(view.officers)
        ]
        state.phase, state.active, state.turns = view.phase, state.officers[view.seat], view.turns
        state.last_throw = throw.seat, throw.dice[0], throw.dice[1], throw.purpose
        state.doubles, state.pursuit = view.doubles, view.pursuit
        return state

    def ask(self) -> Sequence[Question[Move]]:
        if self.phase == Corner.PHASE_PICK:
            assert self.last_throw
            _, first, second, _ = self.last_throw
            return (Question(self.active.seat, sorted({first, second, first + second})),)
        if self.phase == Corner.PHASE_OFFER:
            return (Question(self.active.seat, _OFFER),)
        return ()

    def play(self, answers: Sequence[Sequence[Move]]) -> None:
        if answers:
            move = answers[0][0]
            if isinstance(move, int):
                self._move(move)
            else:
                self._answer_offer(move)
            return
        match self.phase:
            case Corner.PHASE_THROW:
                self._throw_to_move()
            case Corner.PHASE_BOMB_SQUAD:
                self._throw_for_bomb_squad()
            case Corner.PHASE_SWAT:
                self._throw_for_swat()
            case Corner.PHASE_OPENING:
                self._throw_for_start()

    # The course of a turn.

    def _throw_for_start(self) -> None:
        settled = self.opening.record(sum(self._throw("opening", Corner.PURPOSE_OPENING)))
        self.active = self.officers[self.opening.seat]
        if settled:
            self._give_turn(self.active)

    def _give_turn(self, officer: Officer) -> None:
        """Ends the turn that is going on, and begins the officer's unless the match is over."""
        self.doubles, self.pursuit = 0, False
        if self.outcome:
            return
        if self.turns == TURN_LIMIT:
            self._finish(Corner.ENDING_TURN_LIMIT)
            return
        self.turns += 1
        self.active = officer
        self.tell(events.began(officer.seat))
        self.phase = Corner.PHASE_OFFER if officer.coins >= PROMOTION_PRICE else Corner.PHASE_THROW

    def _end_turn(self) -> None:
        self._give_turn(self._next_officer())

    def _next_officer(self) -> Officer:
        return self.officers[(self.active.seat + 1) % len(self.officers)]

    def _answer_offer(self, answer: Offer) -> None:
        self.phase = Corner.PHASE_THROW
        if answer is Offer.PAY:
            self._add_coins(self.active, -PROMOTION_PRICE)
            self._promote()
        else:
            self.tell(Corner.Event(declined=self.active.seat))

    def _throw_to_move(self) -> None:
        first, second = self._throw(f"dice {self.active.seat}", Corner.PURPOSE_MOVE)
        self.doubles = self.doubles + 1 if first == second else 0
        if self.doubles == TOO_MANY_DOUBLES:
            self._send_to(Corner.SPACE_INTERNAL_AFFAIRS)
            self._internal_affairs()
            self._end_turn()
        elif self.pick_dice:
            self.phase = Corner.PHASE_PICK
        else:
            self._move(first + second)

    def _move(self, distance: int) -> None:
        officer, origin = self.active, self.active.position
        officer.position = (origin + distance) % len(TRACK)
        self.tell(events.moved(officer.seat, officer.position, distance))
        if self.pursuit:
            self.pursuit = False
            for other in self.officers:
                if 0 < (other.position - origin) % len(TRACK) < distance:
                    self._demote(other)
        match TRACK[officer.position]:
            case Corner.SPACE_SWAT:
                self.phase = Corner.PHASE_SWAT
            case Corner.SPACE_BOMB_SQUAD:
                self.phase = Corner.PHASE_BOMB_SQUAD
            case Corner.SPACE_OFFICER_INJURY:
                self._send_to(Corner.SPACE_START)
                self._end_turn()
            case space:
                self.phase = Corner.PHASE_THROW
                self._visit(space)
                if not (self.doubles or self.pursuit):
                    self._end_turn()

    # The spaces.

    def _visit(self, space: Space) -> None:
        """Applies the effect of a space that does not end the turn."""
        match space:
            case Corner.SPACE_DISPATCH:
                self._dispatch()
            case Corner.SPACE_CAR_STOP:
                self._car_stop()
            case Corner.SPACE_SPECIAL_ASSIGNMENT:
                self._add_coins(self.active, 1)
            case Corner.SPACE_GOLD_BADGE:
                self._gold_badge()
            case Corner.SPACE_VEHICLE_PURSUIT:
                self._add_coins(self.active, 1)
                self.pursuit = True
            case Corner.SPACE_INTERNAL_AFFAIRS:
                self._internal_affairs()
            case duty if duty in DUTIES.values():
                self._do_duty(duty)

    def _do_duty(self, duty: Space) -> None:
        officer = self.active
        if TRACK[officer.position] != duty:
            self._send_to(duty)
        if duty in officer.duties:
            self._add_coins(officer, 1)
            return
        officer.duties += (duty,)
        self.tell(events.took_duty(officer.seat, duty))
        if len(officer.duties) == len(DUTIES):
            officer.duties = ()
            self.tell(Corner.Event(returned_duties=officer.seat))
            self._promote()

    def _dispatch(self) -> None:
        self.active.dispatch_cards += 1
        card = self._draw("dispatch", DISPATCH_CARDS)
        if self._spin() == MATCHING_SECTOR[card]:
            self._promote()

    def _car_stop(self) -> None:
        self.active.car_stop_cards += 1
        card = self._draw("car stop", CAR_STOP_CARDS)
        if card == Corner.CARD_TICKET:
            self._add_coins(self.active, 1)
        elif card == Corner.CARD_ARREST:
            self._do_duty(Corner.SPACE_JAIL)

    def _gold_badge(self) -> None:
        sector = self._spin()
        if sector == Corner.SECTOR_GOLD_BADGE:
            self._promote()
        elif sector in DUTIES:
            self._do_duty(DUTIES[sector])

    def _internal_affairs(self) -> None:
        officer = self.active
        if officer.rank:
            self._demote(officer)
        elif officer.coins:
            self._add_coins(officer, -min(FINE, officer.coins))

    def _throw_for_swat(self) -> None:
        first, second = self._throw(f"swat {self.active.seat}", Corner.PURPOSE_SWAT)
        if first == second:
            self._promote()
        self._end_turn()

    def _throw_for_bomb_squad(self) -> None:
        thrower = self.active
        if sum(self._throw("bomb squad", Corner.PURPOSE_BOMB_SQUAD)) != DEFUSING_TOTAL:
            self.active = self._next_officer()
            return
        self.tell(Corner.Event(defused=thrower.seat))
        payers = [other for other in self.officers if other is not thrower and other.coins]
        for payer in payers:
            self._add_coins(payer, -1)
        if payers:
            self._add_coins(thrower, len(payers))
        for officer in self.officers:
            officer.position = START
        self._give_turn(thrower)

    # Dice, cards, pieces, coins and ranks.

    def _throw(self, stream: str, purpose: Corner.Purpose.ValueType) -> tuple[int, int]:
        first, second = self.chance.die(stream), self.chance.die(stream)
        self.last_throw = self.active.seat, first, second, purpose
        self.tell(events.threw(*self.last_throw))
        return first, second

    def _draw(self, deck: str, cards: Sequence[Corner.Card.ValueType]) -> Corner.Card.ValueType:
        card = self.chance.choice(f"{deck} {self.active.seat}", cards)
        self.tell(events.drew(self.active.seat, card))
        return card

    def _spin(self) -> Corner.Sector.ValueType:
        sector = self.chance.choice(f"spinner {self.active.seat}", SPINNER)
        self.tell(events.spun(self.active.seat, sector))
        return sector

    def _send_to(self, space: Space) -> None:
        self.active.position = TRACK.index(space)
        self.tell(events.moved(self.active.seat, self.active.position, 0))

    def _add_coins(self, officer: Officer, coins: int) -> None:
        officer.coins += coins
        self.tell(events.coins(officer.seat, coins, officer.coins))

    def _demote(self, officer: Officer) -> None:
        if officer.rank:
            officer.rank -= 1
            self.tell(events.rank(officer.seat, -1, officer.rank))

    def _promote(self) -> None:
        self.active.rank += 1
        self.tell(events.rank(self.active.seat, 1, self.active.rank))
        if self.active.rank == CHIEF:
            self._finish(Corner.ENDING_CHIEF)

    def _finish(self, ending: Corner.Ending.ValueType) -> None:
        self.phase, self.ending = Corner.PHASE_OVER, ending
        self.tell(Corner.Event(ended=ending))
        officers = self.officers
        scores = (
            top_cop_points(officers) if self.top_cop else [officer.rank for officer in officers]
        )
        if ending == Corner.ENDING_TURN_LIMIT:
            ranks = [1] * len(officers)
        elif self.top_cop:
            ranks = places(scores)
        else:
            ranks = [1 if officer.rank == CHIEF else 2 for officer in officers]
        self.outcome = Outcome(SIDES[: len(officers)], ranks, self.turns, scores)
