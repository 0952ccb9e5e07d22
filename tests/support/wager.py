"""A tiny game that is ranked by score, in which the bot that wins more often loses money.

Each seat is steady (0) or bold (1). Equal choices toss a coin for 0.5. Otherwise the bold seat
wins 3.5 one time in four, and loses 0.3 the other times.
"""

from engine import Game, Outcome, Question, Scoring, State
from tests.support.auction import SIDES, Auction

BOLD_GAIN = 3.5 / 4 - 0.3 * 3 / 4


class WagerState(State):
    def role(self, seat):
        return SIDES[seat]

    def setup(self, seat):
        return Auction.Setup()

    def view(self, seat):
        return Auction.View()

    def ask(self):
        return [Question(seat, (0, 1)) for seat in (0, 1)]

    def play(self, answers):
        ((first,), (second,)), luck = answers, self.chance.below("luck", 4)
        if first == second:
            gain = 0.5 if luck % 2 else -0.5
        else:
            gain = (3.5 if luck == 0 else -0.3) * (first - second)
        self.outcome = Outcome(SIDES, [1 + (gain < 0), 1 + (gain > 0)], 1, [gain, -gain])

    @staticmethod
    def action(move):
        return Auction.Action(bid=move)


GAME = Game(
    id="wager",
    title="Wager",
    summary="Be steady or bold.",
    rules_version=1,
    seats=range(2, 3),
    default_seats=2,
    roles=SIDES,
    sides=SIDES,
    state=WagerState,
    types=Auction,
    scoring=Scoring(lowest=-3.5),
)


def write_bots(folder):
    """Returns the paths of a steady bot and a bold one."""
    paths = [folder / "steady.py", folder / "bold.py"]
    for choice, path in enumerate(paths):
        path.write_text(
            "from bots import Bot\n\n\n"
            f"class Fixed(Bot):\n    def decide(self, turn):\n        return {choice}\n\n\n"
            "Fixed.run()\n"
        )
    return paths
