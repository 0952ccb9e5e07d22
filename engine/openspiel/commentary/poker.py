"""The poker games in words. A seat sees its own cards, the shared cards and every bet."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.openspiel.commentary.base import CHANCE, Commentary, Remark
from engine.words import listed

_RANKS = "23456789TJQK"
"""Kuhn and Leduc poker use the highest of these, one more than they have seats."""
_SUITS = {"s": "♠", "h": "♥", "d": "♦", "c": "♣"}
_FOLD, _CALL = 0, 1
_BETWEEN_HANDS = "Continue"


class _Hand:
    """Follows one hand, move by move."""

    def __init__(self, poker: "_Poker") -> None:
        self._poker = poker
        self.cards: list[list[str]] = [[] for _ in range(poker.seats)]
        self.shared: list[str] = []
        self.folded: set[int] = set()
        self._raises = 0
        """In this round of betting. The first bet counts too."""
        self._blinds = poker.blinds
        """What each seat had to put in before this round."""
        self._has_begun = False

    def follow(self, move: OpenSpiel.Move) -> Remark:
        if move.seat == CHANCE:
            return self._deal(self._poker.card(move))
        return Remark(f"Seat {move.seat} {self._bet(move)}.")

    def _deal(self, card: str) -> Remark:
        for seat, own in enumerate(self.cards):
            if len(own) < self._poker.own_cards:
                own.append(card)
                return Remark(f"Seat {seat} is dealt {card}.", [seat])
        self.shared.append(card)
        if self._has_begun:
            self._raises, self._blinds = 0, [0] * self._poker.seats
        return Remark(f"{card} is dealt face up.")

    def _bet(self, move: OpenSpiel.Move) -> str:
        blinds, self._has_begun = self._blinds, True
        is_behind = self._raises or blinds[move.seat] < max(blinds)
        if move.id == _FOLD and is_behind:
            self.folded.add(move.seat)
            return "folds"
        if move.id <= self._poker.last_passive or self._raises == self._poker.max_raises:
            return "calls" if is_behind else "checks"
        self._raises += 1
        if move.name.endswith("AllIn"):
            return "goes all in"
        if (total := move.name.rpartition("Bet")[2]).isdecimal():
            return f"raises to {total}"
        return "raises" if self._raises > 1 or len(set(blinds)) > 1 else "bets"


class _Poker(Commentary):
    script = "poker.js"
    own_cards = 1
    max_raises: int | None = None
    """In one round. After that, OpenSpiel takes a raise for a call."""
    last_passive = _CALL
    """The highest id of an action that is no raise."""

    def __init__(self, spiel_game: Any) -> None:
        super().__init__(spiel_game)
        self.blinds = [0] * self.seats
        self.ranks = _RANKS[-1 - self.seats :]

    @abstractmethod
    def card(self, deal: OpenSpiel.Move) -> str: ...

    def remarks(self, moves: Sequence[OpenSpiel.Move], since: int) -> Iterator[Remark]:
        first = since
        while first and not _is_between_hands(moves[first - 1]):
            first -= 1
        hand = _Hand(self)
        for index in range(first, len(moves)):
            if _is_between_hands(move := moves[index]):
                hand, remark = _Hand(self), Remark(f"Seat {move.seat} is done with this hand.")
            else:
                remark = hand.follow(move)
            if index >= since:
                yield remark

    def ending(self, spiel_state: Any, moves: Sequence[OpenSpiel.Move]) -> str:
        hand = _Hand(self)
        for move in moves:
            hand.follow(move)
        left = [seat for seat in range(self.seats) if seat not in hand.folded]
        if len(left) == 1:
            return f"Nobody else is left in the hand, so {_gains(spiel_state)}."
        shown = listed([f"seat {seat} has {' '.join(hand.cards[seat])}" for seat in left])
        table = f", with {' '.join(hand.shared)} on the table" if hand.shared else ""
        return f"At the showdown, {shown}{table}. So {_gains(spiel_state)}."


class Kuhn(_Poker):
    """Its Pass is a check or a fold, and its Bet is a bet or a call."""

    max_raises, last_passive = 1, _FOLD

    def card(self, deal: OpenSpiel.Move) -> str:
        return self.ranks[deal.id]


class Leduc(_Poker):
    max_raises = 2

    def card(self, deal: OpenSpiel.Move) -> str:
        if self.parameters.get("suit_isomorphism"):
            return self.ranks[deal.id]
        rank, suit = divmod(deal.id, 2)
        return self.ranks[rank] + _SUITS["sh"[suit]]


class RepeatedLeduc(Leduc):
    def ending(self, spiel_state: Any, moves: Sequence[OpenSpiel.Move]) -> str:
        return f"That was the last hand. Over all hands, {_gains(spiel_state)}."


class Universal(_Poker):
    unless = ("boardCards", "handReaches", "potSize")  # These begin in the middle of a hand.

    def __init__(self, spiel_game: Any) -> None:
        super().__init__(spiel_game)
        self.own_cards = self.parameters["numHoleCards"]
        self.blinds = [*map(int, self.parameters["blind"].split()), *self.blinds][: self.seats]

    def card(self, deal: OpenSpiel.Move) -> str:
        return deal.name[-2] + _SUITS[deal.name[-1]]


def _is_between_hands(move: OpenSpiel.Move) -> bool:
    return move.seat != CHANCE and move.name == _BETWEEN_HANDS


def _gains(spiel_state: Any) -> str:
    gains = [
        f"seat {seat} wins {gain:.10g} chip{'s' if gain != 1 else ''}"
        for seat, gain in enumerate(spiel_state.returns())
        if gain > 0
    ]
    return listed(gains) if gains else "nobody wins or loses a chip"
