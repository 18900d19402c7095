"""Says how one metric differs from the baseline's, whatever the rules make of that."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from silcorr.baselines.cause import name_cause, split_change
from silcorr.baselines.gate.results import MetricChange, SideChange
from silcorr.baselines.gate.side_by_side import NEW_PREDICTED, MetricOfFourRuns, SideShift
from silcorr.baselines.nights import SIDES, SideName
from silcorr.correlate.analysis.accuracy import Tolerance, accuracy
from silcorr.correlate.data.noise import shift
from silcorr.correlate.data.records import finite


def metric_change(
    sides: MetricOfFourRuns, tolerance: Tolerance, significance: float, at_fault: Sequence[SideName]
) -> MetricChange:
    """`at_fault` has the sides that its findings name."""
    common = sides.values[:, sides.common]
    old, new = (common[0], common[1]), (common[2], common[3])
    parts = split_change(old, new) if len(sides.common) else (np.nan, np.nan)
    model, reference = (
        _side_change(side, part, significance) for side, part in zip((sides.model, sides.reference), parts, strict=True)
    )
    predicted, measured = sides.values[NEW_PREDICTED:, sides.paired]
    return MetricChange(
        before=accuracy(*old, tolerance),
        after=accuracy(*new, tolerance),
        overall=accuracy(predicted, measured, tolerance),
        added=int((sides.paired & ~sides.pinned).sum()),
        missing=int((sides.pinned & ~sides.paired).sum()),
        cause=name_cause({*at_fault, *compress(SIDES, (model.moved, reference.moved))}),
        model=model,
        reference=reference,
    )


def _side_change(side: SideShift, part: float, significance: float) -> SideChange:
    noise, percent, evidence = side.noise, side.of_repeats, list(side.noise.evidence)
    if percent:
        evidence = list(dict.fromkeys(["repeats", *evidence]))
    elif "history" in evidence:  # a step holds the noise of two nights
        percent = 100 * float(np.sqrt(np.median(noise.variance) / 2))
    return SideChange(
        moved=bool(noise.moved(shift(side.old, side.new), significance).any()),
        part=finite(part),
        noise=percent,
        shared_noise=100 * float(np.sqrt(noise.shared / 2)) or None,
        noise_from=evidence,
    )
