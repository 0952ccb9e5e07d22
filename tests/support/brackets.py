"""Plays brackets with made-up results, and no processes."""

from arena.config.tournament import ScheduleName
from arena.schedules.bracket import BracketSchedule
from arena.store.draws import Draw, save_draws
from arena.store.records import NO_SCORE, SEAT
from arena.store.writer import write
from engine.catalog import parse_board
from leaderboards.rating.bracket import Seed, Tie, TieEnding
from tests.support.reports import fill, package, random_row

BOARD = "abcs"


def seeds(count):
    return [Seed(number, f"bot{number}", "v1") for number in range(1, count + 1)]


def won_by(choose):
    return lambda stage, *pair: Tie(*pair, (), TieEnding.GROUPS, choose(pair))


def favourite(pair):
    return min(pair, key=lambda seed: seed.number)


def drawn(folder, names, schedule=ScheduleName.KNOCKOUT, best_of=3, **keys):
    """Stores a draw with these bots as its seeds."""
    fill(folder, [BOARD], names, groups=0)
    seeds = tuple(package(name).key for name in names)
    draw = Draw(board=BOARD, schedule=schedule, entered=seeds, seeds=seeds, best_of=best_of, **keys)
    with write(folder) as store:
        save_draws(store, [draw])
    return draw


def play_bracket(folder, draw, row=random_row, until=lambda store: False):
    """Stores a row for each match that the schedule asks for."""
    board, schedule = parse_board(draw.board), BracketSchedule(draw)
    with write(folder) as store:
        while not until(store) and (groups := schedule.next_groups(store)):
            for lineup, counters in [deals for block in groups.blocks for deals in block.deals]:
                rows = [
                    row(board, lineup, lineup.deal(store.secret(), counter), counter, rotation)
                    for counter in counters
                    for rotation in range(2)
                ]
                store.add_matches([lineup], rows, [])


def scripted(script):
    """Makes the rows of a tie. The script has a letter for each group's winner: a, b or =."""

    def row(board, lineup, deal, counter, rotation):
        winner = {"a": 0, "b": 1, "=": rotation}[script[counter % 1000]]
        seats = [SEAT.pack(n, n, n, 1 + (n != winner), 0, NO_SCORE, 1, 0, 0) for n in range(2)]
        return lineup.id, rotation, counter, 1, b"".join(seats), b"", None

    return row
