"""Builds each version of a bot once on a node, and keeps the builds."""
