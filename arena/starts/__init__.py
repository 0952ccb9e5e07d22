"""Openings and maps: the pools of starts that a run's groups begin with."""
