"""The Python SDK. It imports only the wire contract, so that a bot starts fast."""
