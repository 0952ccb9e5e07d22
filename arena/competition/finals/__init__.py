"""Plays the finals and the bracket, and publishes the standings."""
