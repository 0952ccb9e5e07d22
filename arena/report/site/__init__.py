"""Turns a results folder into the pages of a web site."""
