"""An agent in Kaggle's own form, for connectx and hungry_geese."""

import random

STEPS = {"NORTH": (-1, 0), "EAST": (0, 1), "SOUTH": (1, 0), "WEST": (0, -1)}
last_head = None


def connectx(observation, configuration):
    """Takes the free column that is nearest to the middle."""
    free = [column for column in range(configuration.columns) if not observation.board[column]]
    return min(free, key=lambda column: abs(2 * column + 1 - configuration.columns))


def hungry_geese(observation, configuration):
    """Takes food that is next to it, or else any free cell. It may not turn back."""
    global last_head
    rows, columns = configuration.rows, configuration.columns
    head = observation.geese[observation.index][0]
    cells = {
        name: (head // columns + down) % rows * columns + (head + right) % columns
        for name, (down, right) in STEPS.items()
    }
    taken = {last_head, *(cell for goose in observation.geese for cell in goose)}
    last_head = head
    free = [name for name in cells if cells[name] not in taken]
    food = [name for name in free if cells[name] in observation.food]
    return random.choice(food or free or ["NORTH"])


def agent(observation, configuration):
    return (connectx if "board" in observation else hungry_geese)(observation, configuration)
