"""A results folder: one SQLite database, and the archive of each bot that played."""
