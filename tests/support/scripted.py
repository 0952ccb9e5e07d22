"""Luck that a test writes down beforehand."""

from collections import deque

from engine import Chance


class Scripted(Chance):
    """Each stream gives its script first, as results of `below`, and then an ordinary deal.

    A die shows one more than its value: `Scripted({"dice": [5, 0]})` throws a six and then a one.
    """

    def __init__(self, scripts=None, deal=b"scripted"):
        super().__init__(deal)
        self.scripts = {stream: deque(values) for stream, values in (scripts or {}).items()}

    def below(self, stream, bound):
        if not self.scripts.get(stream):
            return super().below(stream, bound)
        value = self.scripts[stream].popleft()
        assert 0 <= value < bound, f'"{stream}" is scripted with {value}, not below {bound}'
        return value
