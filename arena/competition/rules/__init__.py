"""The rules of a competition, as pure functions: rounds, entries, lateness, points and grades."""
