"""Random play in one loop, with no bots, gRPC, Ray or store."""

import random
import time
from itertools import count

import pyspiel

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.catalog import parse_board
from engine.chance import Chance, deal_from_seed
from engine.match import Match, random_choices
from engine.messages import SeatMessages


def bare_rate(name: str, seconds: float) -> float:
    """Decisions a second, with the rules and all that a bot can be sent.

    All of a match's messages are built as one, which is the fastest way.
    """
    board, chance = parse_board(name), Chance(b"bare")
    decisions, began = 0, time.perf_counter()
    for number in count():
        match, message = Match(board, deal_from_seed(number)), RefereeMessage()
        feeds = [SeatMessages(match, seat) for seat in range(board.seats)]
        for feed in feeds:
            feed.add_start(message, number, with_schema=False)
        while match.waiting:
            seat = next(iter(match.waiting))
            decisions += 1
            feeds[seat].add_decision(message, number, decisions, 1000, 2000)
            feeds[seat].answer(random_choices(match.waiting[seat], chance, "play"))
        assert match.state.outcome is not None
        for feed in feeds:
            feed.add_end(message, number, match.state.outcome)
        message.SerializeToString()
        if time.perf_counter() - began > seconds:
            break
    return decisions / (time.perf_counter() - began)


def openspiel_rate(name: str, seconds: float) -> float:
    """Moves a second in OpenSpiel alone, in a game with no chance."""
    game, choose = pyspiel.load_game(name), random.Random(0).choice
    moves, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(choose(state.legal_actions()))
        moves += state.move_number()
    return moves / (time.perf_counter() - began)
