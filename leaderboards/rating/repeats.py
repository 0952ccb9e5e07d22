"""How much evidence a line-up's matches hold, if some of them are the same game played again."""

from dataclasses import dataclass

NEGLIGIBLE = 0.9
"""Matches that keep more than this share of their weight are not worth calling repeats."""
_SPENT_WEIGHT = 1 / 4
"""At this weight, the matches hold three quarters of all the evidence that the bots can give."""
_SPENT_MATCHES = 64
"""With fewer matches, luck in the game or a bot's habit of faulting may not have shown yet."""
_RARE_FAULTS = 0.05


@dataclass(frozen=True)
class Repeats:
    """A count of one line-up's matches.

    All of them are weighted down alike, so the bots' scores stay as they were. If each different
    game counted once, a bot that varies its moves only when it is winning would gain by that.
    """

    matches: int = 0
    faults: int = 0
    """The matches with a fault. None of them is a repeat."""
    distinct: int = 0
    """How many different games the other matches were."""
    squares: int = 0
    """The sum, over all the different games, of the square of how often each was played."""

    @property
    def weight(self) -> float:
        """What one match counts for. The total is Kish's effective sample size."""
        return self.matches / self.squares if self.matches else 1.0

    @property
    def fault_weight(self) -> float:
        """What a match with a fault counts for.

        Frequent faults outweigh any repeats. A stray one among thousands of repeats does not.
        """
        return max(self.weight, self.faults / max(self.matches, 1))

    @property
    def evidence(self) -> float:
        """How many independent matches these are worth."""
        return self.weight * (self.matches - self.faults) + self.fault_weight * self.faults

    @property
    def is_spent(self) -> bool:
        """Whether the bots are only repeating, so that more matches would tell little."""
        return (
            self.matches >= _SPENT_MATCHES
            and self.weight <= _SPENT_WEIGHT
            and self.faults <= _RARE_FAULTS * self.matches
        )
