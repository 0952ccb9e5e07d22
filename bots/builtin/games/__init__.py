"""Bots that are written for one game. Each module is named after the game's id."""
