"""Hand-written bots: a module for each game, named by its id."""
