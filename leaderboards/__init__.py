"""Ratings and reports from plain tables of results. Private: its interface is `arena rate`."""
