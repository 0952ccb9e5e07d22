"""A schedule looks at the stored results and says which groups to play next."""
