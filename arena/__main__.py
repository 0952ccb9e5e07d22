"""Lets `python -m arena` stand for the command."""

from arena.cli import main

main()
