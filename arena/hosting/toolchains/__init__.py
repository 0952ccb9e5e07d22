"""Finds the compilers and the Python that build and run bots."""
