import subprocess
import sys

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.match import Match
from engine.messages import SeatMessages
from tests.support.boxes import BOARD

BOT = """
import sys
from bots import Seat, Turn
from copsarena.v1.referee_pb2 import RefereeMessage
message = RefereeMessage.FromString(sys.stdin.buffer.read())
turn = Turn(Seat(message.started[0]), message.decisions[0])
print(turn.seat.setup.turns, [option.box for option in turn.options])
print(sorted({"engine", "grpc", "tests"} & set(sys.modules)))
"""


def test_a_bot_reads_a_game_that_it_has_never_imported_without_the_engine_or_grpc():
    feed, message = SeatMessages(Match(BOARD, b"deal"), 0), RefereeMessage()
    feed.add_start(message, 1, with_schema=True)
    feed.add_decision(message, 1, 1)
    printed = subprocess.check_output(
        [sys.executable, "-c", BOT], input=message.SerializeToString()
    )
    assert printed.decode().splitlines() == ["4 [1, 2, 3, 4]", "[]"]
