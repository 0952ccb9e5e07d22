"""A tournament: what is to be played, and handing that to the workers."""
