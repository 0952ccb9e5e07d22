"""Hosts the games that are programs: their processes, and where each may run."""
