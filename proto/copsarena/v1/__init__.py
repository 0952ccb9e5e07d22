"""Version 1 of the contract: the referee, the competition service and each game."""
