"""Analytical models: the protocol, the registry, and the built-in GPU models."""
