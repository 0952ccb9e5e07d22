"""Matches inside your own process, with no gRPC and no Ray: for search, training and tests."""

import bots.engine_check  # noqa: F401
from bots.simulate.match import play
from bots.simulate.simulation import Simulation, imagine

__all__ = ["Simulation", "imagine", "play"]
