"""Fits ratings to a table of results, and says how sure they are."""
