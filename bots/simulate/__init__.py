"""Matches inside your own process, with no gRPC and no Ray: for search, training and tests."""

from bots.simulate.match import play
from bots.simulate.simulation import Simulation, imagine

__all__ = ["Simulation", "imagine", "play"]
