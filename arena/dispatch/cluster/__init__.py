"""Makes machines into a Ray cluster, and keeps them in it."""
