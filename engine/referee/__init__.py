"""The gRPC referee: it plays matches among bot processes, and keeps their clocks."""
