"""Lets a person play in a browser: on their own machine, or on a competition's site."""
