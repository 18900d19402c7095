"""Pinned baselines, the gate, waivers and trends."""
