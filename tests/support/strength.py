"""Measures one built-in bot against another on a board of two sides."""

from bots.simulate import play


def score(board, first, second, deals):
    """The mean score of the side of seat 0, with a draw as half a win."""
    ranks = [play(board, [first, second], deal).ranks for deal in range(deals)]
    return sum((mine < theirs) + (mine == theirs) / 2 for mine, theirs, *_ in ranks) / deals


def share(board, bot, opponent, deals):
    """The bot's mean score, with each deal played from both sides."""
    return (score(board, bot, opponent, deals) + 1 - score(board, opponent, bot, deals)) / 2
