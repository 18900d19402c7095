"""The gate's policy."""

from silcorr.correlate.records import Record


class GatePolicy(Record):
    """The ``[gate]`` section of silcorr.toml."""
