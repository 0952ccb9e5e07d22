"""Describes stored results as text, for a terminal or a file."""
