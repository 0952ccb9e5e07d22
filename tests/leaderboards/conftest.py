import numpy as np
import pytest

from leaderboards.rating.results import BoardResults, RatedBot


def _results(*matches, group_size=1, players=None, decisions=None):
    """Results from matches written like "a:cops > b+c = d!": best first, "!" for a fault."""
    rows = []
    for match, text in enumerate(matches):
        for rank, level in enumerate(text.split(">")):
            for side in level.split("="):
                side_id = len(rows)
                for seat in side.split("+"):
                    bot, _, role = seat.strip(" !").partition(":")
                    rows.append((match, match // group_size, bot, role, side_id, rank, "!" in seat))
    players = players or [RatedBot(name) for name in sorted({row[2] for row in rows})]
    bots = [player.full_name for player in players]
    roles = sorted({row[3] for row in rows})
    numbers = [(*row[:2], bots.index(row[2]), roles.index(row[3]), *row[4:]) for row in rows]
    *columns, fault = np.array(numbers, dtype=np.int64).reshape(-1, 7).T
    return BoardResults("board", players, roles, *columns, fault.astype(bool), decisions)


@pytest.fixture(scope="session")
def results():
    return _results
