"""Turns files into checked runs."""
