"""Starts, limits, measures and ends the processes of bots."""
