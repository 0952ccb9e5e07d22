"""Builds bots and runs their processes, in a sandbox if asked. Start from `host.Host`."""
