"""Searches for the values of a bot's parameters with which it plays best."""
