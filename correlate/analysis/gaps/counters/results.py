"""What a search for costs answers."""

from typing import Literal

from silcorr.correlate.analysis.accuracy import Interval
from silcorr.correlate.data.records import Record

Fault = Literal["cost", "count"]


class Alternative(Record):
    """Another reading of a cost that fits the errors as well."""

    metric: str
    fault: Fault
    per_event: float
    counts: str = "events"
    """As for a cost."""


class Miscount(Record):
    """Where the model's count is wrong, and by how much."""

    pairs: int
    error: float | None
    """Of the count's total in those pairs, in percent."""
    feature: str | None = None
    values: list[str] = []
    """The feature's values that mark those pairs, if some do."""


class Cost(Record):
    """An event that the model charges wrongly (`cost`) or counts wrongly (`count`)."""

    metric: str
    fault: Fault
    per_event: float
    """For a cost, what the model should add for each event. For a count, what one event costs."""
    interval: Interval
    recoverable: float
    """That of its gap, or zero if it is `charged_for` another counter."""
    unit: str
    """Of `per_event`."""
    counts: str
    """What the counter was taken to count: ``events``, ``part`` of the metric itself, or a ``rate`` of unknown
    base. For a rate, `per_event` is for each instruction and each unit of the rate."""
    confirmed_on: int
    """The pairs in which it was fitted, and tested with their families as the units."""
    p_value: float
    """Adjusted for all the counters that were searched."""
    is_wait: bool = False
    """Whether only the reference has the counter, and it counts time spent, so that it says where the cycles went."""
    charged_for: str | None = None
    """The counter whose gap this is a part of, such as a wait that the model already charges for by this event."""
    miscount: Miscount | None = None
    alike: list[Alternative] = []
    """What these workloads cannot tell it from."""


class CostSearch(Record):
    """What the costs were sought in, and what they leave."""

    pairs: int
    """Under a roll-up these are the members. A large run is sampled."""
    counters: int
    mape: float
    mape_left: float
    """With every cost and count mended, and no other gap."""
    consequences: dict[str, str] = {}
    """The counters that follow from the metric under study, each with the reason."""
    unused: dict[str, str] = {}
    """The other counters that had no part, each with the reason."""


class StackPart(Record):
    """One part of a stack on each side."""

    name: str
    predicted: float
    measured: float
    difference: float
    """Measured less predicted: the part's step in a waterfall."""


class Stack(Record):
    """Parts that make up a total: summed over the pairs, or their mean where the total is a rate such as CPI."""

    name: str
    unit: str
    pairs: int
    predicted: float
    measured: float
    parts: list[StackPart]
    """They add up to the totals. The last is ``(other)`` if the counters leave a remainder."""
    adds_up: bool
    """Whether the counters alone make up the total in each workload."""
