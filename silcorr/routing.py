"""Routing tables, as `silcorr route` writes them: ``RoutingTable.load(path).lookup(m=1000, n=520, k=4096)``."""

from silcorr.hw.landscape.executor import Kernel, Piece
from silcorr.hw.landscape.table import Plan, RoutingTable

__all__ = ["Kernel", "Piece", "Plan", "RoutingTable"]
