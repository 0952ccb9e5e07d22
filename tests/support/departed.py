"""Sets up a position of The Departed, and plays named moves in it."""

from engine import Chance
from engine.catalog import parse_board
from engine.games.departed.hands import Hands
from engine.games.departed.pieces import Equipment, Identity, Move, Phase, Spot, Verb
from engine.games.departed.rules import AIM_AT, ARM, EQUIP, PASS, SHOOT_AT, DepartedState

__all__ = ["AIM_AT", "ARM", "EQUIP", "PASS", "SHOOT_AT"]

LETTERS = {identity.name[0]: identity for identity in Identity}
FIVE = "HHC DCC CCH MHH HHH"


def investigate(seat, position):
    return Move(Verb.INVESTIGATE, spots=(Spot(seat, position),))


def reveal(seat, position):
    return Move(Verb.REVEAL, spots=(Spot(seat, position),))


def use(card, *targets):
    """A target is a seat, or a (seat, position)."""
    if targets and isinstance(targets[0], int):
        return Move(Verb.USE, card, targets[0])
    return Move(Verb.USE, card, None, tuple(Spot(*target) for target in targets))


class Scene:
    """Seat 0 is to act. Only the seats in `holding` have equipment, and those in `aims` guns.

    `hands` has a letter for each card. A small letter is a card that is face up.
    """

    def __init__(
        self, hands=FIVE, holding=(), aims=(), dead=(), wounded=(), chance=None, **options
    ):
        hands, holding = hands.split(), dict(holding)
        settings = "".join(f",{name}={value}" for name, value in options.items())
        board = parse_board(f"departed:seats={len(hands)}{settings}")
        self.state = state = DepartedState(board, chance or Chance(b"scene"))
        self.players = state.players
        state.hands = Hands([[LETTERS[letter] for letter in hand.upper()] for hand in hands])
        state.roles = tuple(map(state.side, state.seats))
        cards = sorted([*state.deck, *map(state.take_equipment, state.seats)])
        state.deck = [card for card in cards if card not in holding.values()]
        for seat, hand in enumerate(hands):
            for spot, letter in zip(state.hands.spots[seat], hand, strict=True):
                if letter.islower() or seat in dead:
                    state.turn_up(spot)
            state.players[seat].dead = seat in dead
        for seat in wounded:
            state.players[seat].wounded = max(state.hands.identities(seat))
        for seat, card in holding.items():
            state.give(seat, card)
        for seat, target in dict(aims).items():
            state.arm(seat)
            state.players[seat].aim = target
        state.active = 0
        state.log.clear()
        state._questions = state._next_questions()

    @property
    def asked(self):
        (question,) = self.state.ask()
        return question.seat

    @property
    def options(self):
        (question,) = self.state.ask()
        return list(question.options)

    @property
    def uses(self):
        return [move for move in self.options if move.verb is Verb.USE]

    def play(self, *moves):
        """Plays legal moves, and after each goes on until a seat is asked or the match is over."""
        for move in moves:
            assert move in self.options
            self.state.play([[move]])
            while not self.state.outcome and not self.state.ask():
                self.state.play([])
        return self

    def idle(self):
        """The active seat investigates, and aims as before."""
        self.play(next(move for move in self.options if move.verb is Verb.INVESTIGATE))
        if self.state.phase is Phase.AIM:
            self.play(AIM_AT[self.players[self.state.active].aim])
        return self

    def view(self, seat):
        return self.state.view(seat)

    def sees(self, seat, owner):
        """The owner's cards as the seat's view has them, in the letters of `hands`."""
        letters = ""
        for card in self.view(seat).players[owner].cards:
            letter = Identity(card.identity).name[0] if card.identity else "?"
            letters += letter.lower() if card.face_up else letter
        return letters

    def told(self, seat):
        """The seat's events, in words."""
        game = self.state.board.game
        events = [data for data, to in self.state.log if to is None or seat in to]
        return [game.narrator.event(None, game.decode("Event", data)) for data in events]

    def keep(self, card: Equipment):
        return self.play(Move(Verb.KEEP, card))
