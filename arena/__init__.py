"""Tournaments: schedules, Ray, bot processes, the store, the competition service and the CLI.

Its interface is the `arena` command. Every module here is private, and may change in any release.
"""

__all__: list[str] = []
