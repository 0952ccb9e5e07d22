"""Measurements of speed, memory and statistical honesty. None of them is a test."""
