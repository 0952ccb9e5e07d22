"""The throws that settle who starts, for games that open that way."""


class RollOff:
    """Each seat throws once, and those tied for highest throw again until one is highest."""

    def __init__(self, seats: int) -> None:
        self._contenders = list(range(seats))
        self._throws: dict[int, int] = {}

    @property
    def seat(self) -> int:
        """Who throws next, or the winner once there is one."""
        return self._contenders[len(self._throws)]

    def record(self, throw: int) -> int | None:
        """Takes the next seat's throw. If that settles it, gives the winner's last throw."""
        self._throws[self.seat] = throw
        if len(self._throws) < len(self._contenders):
            return None
        highest = max(self._throws.values())
        self._contenders = [seat for seat in self._contenders if self._throws[seat] == highest]
        self._throws = {}
        return highest if len(self._contenders) == 1 else None
