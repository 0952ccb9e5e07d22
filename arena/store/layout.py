"""The names of the things in a results folder."""

DATABASE = "arena.sqlite"
ARCHIVES = "bots"
LOCK = "writer.lock"
SITE = "site"
