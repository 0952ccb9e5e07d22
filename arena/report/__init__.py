"""Turns a results folder into what the report's pages show."""
