"""The three dice, and which of them each role throws."""

FACES = 6
BLUE = (1, 2, 3, 4, 5, 6)
GREEN = (1, 1, 2, 2, 3, 3)
RED = (4, 4, 5, 5, 6, 6)

# The key is the number of seats.
ROBBER_DIE = {2: BLUE, 3: BLUE, 4: GREEN, 5: GREEN, 6: GREEN}
INSPECTOR_DICE = {2: (GREEN,), 3: (BLUE,), 4: (RED,), 5: (RED, BLUE), 6: (RED, BLUE)}
