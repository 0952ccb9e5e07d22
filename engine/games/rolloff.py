"""Decides who starts a match by throwing dice."""


class RollOff:
    """Each seat throws once. Seats that tie for the highest throw repeat until one wins."""

    def __init__(self, seats: int) -> None:
        self._contenders = list(range(seats))
        self._throws: dict[int, int] = {}

    @property
    def seat(self) -> int:
        """The seat that throws next, or the winner once there is one."""
        return self._contenders[len(self._throws)]

    def record(self, throw: int) -> int | None:
        """Records the next seat's throw. Returns the winning throw if there now is a winner."""
        self._throws[self.seat] = throw
        if len(self._throws) < len(self._contenders):
            return None
        highest = max(self._throws.values())
        self._contenders = [seat for seat in self._contenders if self._throws[seat] == highest]
        self._throws = {}
        return highest if len(self._contenders) == 1 else None
