"""Talks with a dialect as a program would, with no process."""

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.catalog import parse_board
from engine.match import Match
from engine.messages import SeatMessages


def hear(talk, *lines):
    """Gives the talk these lines, and returns its result, or None if it waits for more."""
    try:
        next(talk)
        for line in lines:
            talk.send(line)
    except StopIteration as stop:
        return stop.value
    return None


def said(dialect):
    lines = dialect.unsent.copy()
    dialect.unsent.clear()
    return lines


class Seat:
    """Makes the messages of one seat in a real match."""

    def __init__(self, board, seat, deal=b"deal"):
        self.match = Match(parse_board(board) if isinstance(board, str) else board, deal)
        self._messages, message = SeatMessages(self.match, seat), RefereeMessage()
        self._messages.add_start(message, 1, with_schema=True)
        self.start = message.started[0]

    def decision(self, limit_ms=1000, **fields):
        message = RefereeMessage()
        self._messages.add_decision(message, 1, 1, limit_ms)
        message.decisions[0].MergeFrom(type(message.decisions[0])(**fields))
        return message.decisions[0]

    def names(self):
        (seat,) = self.match.waiting
        game = self.match.board.game
        return [game.decode("Action", option).name for option in self.match.options(seat)]

    def play(self, *names):
        """Makes moves of an OpenSpiel game, for whichever seat is to move."""
        for name in names:
            self.match.answer(next(iter(self.match.waiting)), [self.names().index(name)])
