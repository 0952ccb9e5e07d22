"""The pages of a report, made from plain data."""
