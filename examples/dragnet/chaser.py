"""A bot for Dragnet. Cops chase the nearest robber, and robbers run to the nearest bag."""

from bots import Bot, Turn

STEPS = ((0, 0), (0, -1), (1, 0), (0, 1), (-1, 0))  # In the order of Dragnet.Direction.

Point = tuple[int, int]


def distance(one: Point, other: Point) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


class Chaser(Bot):
    def decide(self, turn: Turn) -> object:
        if turn.seat.game != "dragnet":
            return turn.random_answer()
        view, width = turn.view, turn.seat.setup.width
        cops, robbers, bags = (
            [(cell % width, cell // width) for cell in cells]
            for cells in (view.cops, view.robbers, view.bags)
        )
        if turn.seat.role == "cops":
            units, targets, danger = cops, robbers, set()
        else:
            units, targets = robbers, bags
            danger = {(x + east, y + south) for x, y in cops for east, south in STEPS}
        orders = []
        for unit, (x, y) in enumerate(units):
            target = min(targets, key=lambda point: distance(point, (x, y)))
            targets.remove(target)  # The next unit takes another one, so that they spread out.
            ends = [(x + east, y + south) for east, south in STEPS]
            costs = [(end in danger, distance(end, target), turn.random.random()) for end in ends]
            orders.append({"unit": unit, "direction": costs.index(min(costs))})
        return turn.Action(orders=orders)


if __name__ == "__main__":
    Chaser.run()
