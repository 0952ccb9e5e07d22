"""How a match begins, if not in the game's usual way: on a map, or with an opening."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Start:
    """The rules read `map` and `position`. `Match` plays the moves before any seat is asked."""

    name: str = ""
    """What people call it, such as the name of the map's file. No bot is told."""
    map: bytes | None = field(default=None, repr=False)
    position: str = ""
    """In the game's own notation, such as a FEN."""
    moves: tuple[int, ...] = ()
    """The choices of the first steps, as in a replay."""


USUAL_START = Start()
