"""Writes leaderboards for a terminal or a file."""
