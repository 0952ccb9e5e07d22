"""The live ladder, with its remote bots and unrated matches."""
