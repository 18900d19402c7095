"""Benchmarks. Run one with `./run python -m benchmarks.<topic>`."""
