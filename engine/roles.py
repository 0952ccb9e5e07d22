"""Finds out whether a seat's role is known before the deal."""

from engine.chance import Chance, deal_from_seed
from engine.game import Board
from engine.program.game import ProgramGame

_DEALS_TO_COMPARE = 20


def fixed_roles(board: Board) -> tuple[str, ...] | None:
    """The role of each seat, or None if the roles are dealt."""
    if isinstance(board.game, ProgramGame):
        return board.game.role_of_seat[: board.seats]
    deals = (deal_from_seed(str(number)) for number in range(_DEALS_TO_COMPARE))
    states = (board.game.state(board, Chance(deal)) for deal in deals)
    first, *others = {tuple(map(state.role, range(board.seats))) for state in states}
    return None if others else first
