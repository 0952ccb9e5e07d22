from dataclasses import replace

import pytest

from arena.report.site.replay_data import record
from engine.catalog import find_game, parse_board
from engine.chance import Chance, deal_from_seed
from engine.game import Board
from engine.match import Match, play_randomly
from engine.replay import Replay
from engine.state import State


def has_secret_roles(board):
    deal = deal_from_seed("roles")
    play_randomly(match := Match(board, deal), Chance(deal))
    return record(Replay(board, deal, match.choices)).data["hasSecretRoles"]


@pytest.mark.parametrize(
    ("board", "are_secret"),
    [("departed", True), ("higgins", False), ("openspiel.kuhn_poker", False)],
)
def test_roles_are_secret_only_where_they_are_dealt(board, are_secret):
    assert has_secret_roles(parse_board(board)) is are_secret


def test_dealt_roles_are_secret_in_a_game_that_has_secrets_and_no_disguise():
    game = find_game("departed")
    state = type("Undisguised", (game.state,), {"disguise": State.disguise})
    assert has_secret_roles(Board(replace(game, state=state, has_secrets=True), game.default_seats))
