"""Reads a file of results in any of the shapes that people have: CSV, JSON lines or PGN."""
