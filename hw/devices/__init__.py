"""Devices: their type, their file format, and the built-in ones."""
