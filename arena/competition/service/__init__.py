"""The server, its timekeeper, and its two fronts: gRPC and web."""
