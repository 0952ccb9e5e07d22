"""Looking into stored matches: why a bot faulted, and whether a result is true."""
