"""Builds bots and runs their processes, in a sandbox if asked. `host.Host` is the way in."""
