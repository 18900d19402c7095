"""Microbenchmarks of this host, or of a GPU through PyTorch."""
