"""Starts Python bots as forks of a process that has imported the SDK already."""
