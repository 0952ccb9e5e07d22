"""Leaderboards: ratings and reports, from plain tables of results."""
