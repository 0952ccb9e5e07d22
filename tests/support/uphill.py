"""The game of boxes on maps. A map is a number: the points that seat 0 begins with."""

from dataclasses import replace

from tests.support import boxes

UNLUCKY = 13
"""The rules fail at the end of a match on this map."""


class UphillState(boxes.BoxesState):
    def deal(self):
        if not (self.board.map or b"0").strip().isdigit():
            raise ValueError("A map holds one number.")
        self.points[0] = int(self.board.map or b"0")
        super().deal()

    def finish(self):
        if self.board.map == str(UNLUCKY).encode():
            raise ZeroDivisionError
        super().finish()


GAME = replace(boxes.GAME, id="uphill", state=UphillState, takes_maps=True)


def write_maps(folder, **points):
    folder.mkdir(exist_ok=True)
    for name, number in points.items():
        (folder / f"{name}.txt").write_text(str(number))
    return f"{folder}/*.txt"
