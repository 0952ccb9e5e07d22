"""The web front of a competition: its public pages, and the pages on which a team takes part."""
