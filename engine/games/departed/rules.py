"""The order of play: an action, the aim, and the windows in which seats may use equipment."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Self

from copsarena.v1 import departed_pb2
from engine.chance import Chance
from engine.game import Board
from engine.games.departed import determinize, equipment, events, views
from engine.games.departed.pieces import MAX_SEATS, Ending, Move, Phase, Spot, Verb, shared_move
from engine.games.departed.table import DepartedTable
from engine.state import Question, Seen

PASS, EQUIP, ARM = Move(Verb.PASS), Move(Verb.EQUIP), Move(Verb.ARM)
AIM_AT = [Move(Verb.AIM, seat=seat) for seat in range(MAX_SEATS)]
SHOOT_AT = [Move(Verb.SHOOT, seat=seat) for seat in range(MAX_SEATS)]

# In Python 3.11, reading a member of an enum costs several times as much as reading a global.
_ACT, _LOOK_WINDOW, _SHOT_WINDOW, _AIM, _END_WINDOW = Phase
_INVESTIGATE, _REVEAL = Verb.INVESTIGATE, Verb.REVEAL


@cache
def _moves_on_spots(verb: Verb, spots: tuple[Spot, ...]) -> tuple[Move, ...]:
    return tuple(shared_move(verb, None, None, (spot,)) for spot in spots)


class DepartedState(DepartedTable):
    """A step is one seat's move, or the closing of a window.

    A window always closes in a step of its own, even if no seat was asked in it. So the other
    seats cannot tell who was asked.
    """

    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self._begin_turn(self.active)
        self._questions = self._next_questions()

    def setup(self, seat: int) -> departed_pb2.Departed.Setup:
        return views.setup(self.board)

    def view(self, seat: int | None) -> departed_pb2.Departed.View:
        return departed_pb2.Departed.View.FromString(self._encoded_view(seat))

    def _encoded_view(self, seat: int | None) -> bytes:
        return views.view(self, seat)

    def ask(self) -> Sequence[Question[Move]]:
        return self._questions

    def play(self, answers: Sequence[Sequence[Move]]) -> None:
        if answers:
            seat, move = self._questions[0].seat, answers[0][0]
            if self.duties:
                del self.duties[0]
            else:
                self.window = self.window[1:]
            if move.verb not in events.SECRET_VERBS:
                self.log.append(events.moved(seat, move))
            _RULES[move.verb](self, seat, move)
        else:
            self._close_window()
        self._questions = () if self.outcome else self._next_questions()

    @staticmethod
    def action(move: Move) -> departed_pb2.Departed.Action:
        return events.action(move)

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        state = cls(seen.board, chance)
        determinize.imagine(state, seen)
        state._questions = state._next_questions()
        return state

    def disguise(self, seat: int, chance: Chance) -> Self:
        duplicate = self.clone()
        if not self.outcome:
            determinize.disguise(duplicate, seat, chance)
            # A seat that is asked in a window is still asked, even if it can now only pass.
            duplicate._questions = tuple(
                duplicate._question(asked.seat) for asked in self._questions
            )
        return duplicate

    def clone(self) -> Self:
        duplicate = super().clone()
        duplicate._questions = tuple(
            Question(asked.seat, asked.options) for asked in self._questions
        )
        return duplicate

    # Who is asked, and what.

    def _next_questions(self) -> tuple[Question[Move], ...]:
        if self.duties:
            return (self._question(self.duties[0].seat),)
        players = self.players
        if self.phase is _AIM and not players[self.active].armed:
            self._open_window(_END_WINDOW)
        elif self.phase is _ACT or self.phase is _AIM:
            return (self._question(self.active),)
        usable = equipment.USABLE_IN[self.phase]
        for seat in self.window:
            card = players[seat].equipment
            if card in usable and (uses := usable[card].uses(self, seat)):
                self.window = self.window[self.window.index(seat) :]
                return (Question(seat, (PASS, *uses)),)
        self.window = ()
        return ()

    def _question(self, seat: int) -> Question[Move]:
        if self.duties:
            options = self._duty_options(self.duties[0].verb, seat)
        elif self.phase is _ACT:
            options = (*self._actions(seat), *equipment.uses(self, seat))
        elif self.phase is _AIM:
            options = tuple([AIM_AT[other] for other in self.others(seat)])
        else:
            options = (PASS, *equipment.uses(self, seat))
        return Question(seat, options)

    def _actions(self, seat: int) -> list[Move]:
        player = self.players[seat]
        actions = [EQUIP]
        if not player.armed and self.guns:
            actions.append(ARM)
        if player.aim is not None and not self.players[player.aim].dead:
            actions.append(SHOOT_AT[player.aim])
        for other, face_down in enumerate(self.hands.face_down):
            if face_down and other != seat:  # A dead seat has no face-down card.
                actions += _moves_on_spots(_INVESTIGATE, face_down)
        return actions

    def _duty_options(self, duty: Verb, seat: int) -> tuple[Move, ...]:
        player = self.players[seat]
        if duty is _REVEAL:
            return _moves_on_spots(duty, self.hands.face_down[seat])
        if duty is Verb.KEEP:
            return shared_move(duty, player.equipment), shared_move(duty, self.drawn)
        return tuple([AIM_AT[other] for other in self.others(seat) if other != player.aim])

    # What each move does.

    def _pass(self, seat: int, move: Move) -> None:
        self.log.append(events.moved(seat, move))

    def _investigate(self, seat: int, move: Move) -> None:
        (self.investigated,) = move.spots
        self.look(seat, self.investigated)
        self._open_window(_LOOK_WINDOW)

    def _equip(self, seat: int, move: Move) -> None:
        self.give(seat, self.deck.pop(0))
        self.must_reveal(seat)
        self.phase = _AIM

    def _keep(self, seat: int, move: Move) -> None:
        player, drawn = self.players[seat], self.drawn
        held = self.take_equipment(seat)
        assert drawn
        self.deck.append(drawn if move.equipment is held else held)
        player.equipment, player.equipment_seen_by, self.drawn = move.equipment, 1 << seat, None
        self.log.append(events.discarded(seat))
        self.log.append(events.moved(seat, move))

    def _arm(self, seat: int, move: Move) -> None:
        self.arm(seat)
        self.must_reveal(seat)
        self.phase = _AIM

    def _reveal(self, seat: int, move: Move) -> None:
        self.turn_up(*move.spots)

    def _shoot(self, seat: int, move: Move) -> None:
        self._open_window(_SHOT_WINDOW)

    def _aim(self, seat: int, move: Move) -> None:
        self.players[seat].aim = move.seat
        if self.phase is _AIM:
            self._open_window(_END_WINDOW)

    def _use(self, seat: int, move: Move) -> None:
        equipment.use(self, seat, move)
        if self.phase is _SHOT_WINDOW and not self.players[self.active].armed:
            self.window = ()

    # Windows and turns.

    def _open_window(self, phase: Phase) -> None:
        self.phase = phase
        self.window = self.window_seats()

    def _close_window(self) -> None:
        if self.phase is _END_WINDOW:
            self._end_turn()
            return
        target = self.players[self.active].aim
        if self.phase is _SHOT_WINDOW and target is not None:
            self.disarm(self.active)
            self.hit(target)
        self.investigated = None
        self.phase = _AIM

    def _end_turn(self) -> None:
        if self.turn >= self.board.options["max_turns"]:
            self.end(Ending(None))
            return
        self.anticlockwise ^= self.reversing
        order = self.play_order_after(self.active) if self.next is None else (self.next,)
        self.reversing, self.next = False, None
        for seat in order:
            if not self.players[seat].dead:
                self._begin_turn(seat)
                return

    def _begin_turn(self, seat: int) -> None:
        self.turn += 1
        self.active = seat
        self.phase = _ACT
        self.log.append(events.began_turn(seat, self.turn))


_RULES: dict[Verb, Callable[[DepartedState, int, Move], None]] = {
    Verb.PASS: DepartedState._pass,
    Verb.INVESTIGATE: DepartedState._investigate,
    Verb.EQUIP: DepartedState._equip,
    Verb.KEEP: DepartedState._keep,
    Verb.ARM: DepartedState._arm,
    Verb.REVEAL: DepartedState._reveal,
    Verb.SHOOT: DepartedState._shoot,
    Verb.AIM: DepartedState._aim,
    Verb.USE: DepartedState._use,
}
