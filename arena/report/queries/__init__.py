"""Finds stored matches, and plays them again from their choices."""
