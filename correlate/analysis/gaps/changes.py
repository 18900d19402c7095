"""Which gaps a new model version, or a new revision of the design, closed or opened."""

from typing import get_args

import numpy as np

from silcorr.correlate.analysis.accuracy import mape
from silcorr.correlate.analysis.gaps.following import KnownGap, follow, measured
from silcorr.correlate.analysis.gaps.outlines import EarlierPairs, Outline, OutlinedStudy, draw
from silcorr.correlate.analysis.gaps.results import GapChange, Since, SinceStatus
from silcorr.correlate.analysis.gaps.sizes import Size, change, size_of
from silcorr.correlate.analysis.gaps.study import Study
from silcorr.correlate.data.arrays import Mask
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.matching.alignment import Matching


def changes(before: Study, after: Study, matching: Matching) -> tuple[Since, list[GapChange]]:
    """Measure the gaps of each study in the other. The MAPEs are of the workloads that both have."""
    ahead, back = (
        EarlierPairs.of(one.pairs.model.run, one.pairs.model.rows, other.pairs, matching)
        for one, other in ((before, after), (after, before))
    )
    if not (ahead.positions >= 0).any():
        raise IncomparableError(
            f"The earlier runs have no pair in common with these. Choose others for {flag('--since')}."
        )

    def mapes(inside: Mask) -> tuple[float, float]:
        new = np.flatnonzero(inside & (ahead.positions >= 0))
        sides = (before.pairs, ahead.positions[new]), (after.pairs, new)
        old, now = (mape(pairs.predicted[rows], pairs.measured[rows]) for pairs, rows in sides)
        return old, now

    def changed(outline: Outline, inside: Mask, old: Size | None, new: Size | None) -> GapChange:
        pairs = int((inside & (ahead.positions >= 0)).sum())
        gap = GapChange(
            kind=outline.kind, rule=outline.rule, title=outline.title or outline.rule, status="unmeasured", pairs=pairs
        )
        if not (old and new and pairs):
            return gap
        was, now = mapes(inside)
        status = change(old, new, outline.min_bias, is_worse=now > was + outline.min_bias / 4)
        figures = {"size_before": old.value, "size_after": new.value, "mape_before": was, "mape_after": now}
        return gap.model_copy(update={"status": status, **figures})

    outlined, earlier = OutlinedStudy(after, matching), OutlinedStudy(before, matching)
    known = [
        KnownGap(outlined.lay(draw(before, rule), ahead), size_of(before.fit, rule, before.fitted, before.groups))
        for rule in before.ranked()
    ]
    now, seen = follow(outlined.study(), known)
    found = [changed(gap.placed.outline, gap.placed.inside, gap.size, seen[gap].size) for gap in known]
    for rule in (rule for rule in now.ranked() if all(each.rule != rule for each in seen.values())):
        size, placed = size_of(now.fit, rule, now.fitted, now.groups), earlier.lay(draw(now, rule), back)
        was = measured(earlier.study(), KnownGap(placed, size)) if placed.terms else None
        found.append(changed(placed.outline, now.sample.inside(rule), was, size))
    totals = before.totals.pairs, after.totals.pairs
    shared = np.flatnonzero(ahead.positions >= 0)
    ids = np.unique([before.totals.ids[ahead.positions[shared]], after.totals.ids[shared]], axis=1)
    ids = ids[:, (ids >= 0).all(axis=0)]
    earlier_mape, later_mape = (
        mape(pairs.predicted[own], pairs.measured[own]) for pairs, own in zip(totals, ids, strict=True)
    )
    since = Since(
        predicted=totals[0].model.run.info,
        measured=totals[0].reference.run.info,
        pairs=ids.shape[1],
        mape_before=earlier_mape,
        mape_after=later_mape,
    )
    return since, sorted(found, key=lambda each: get_args(SinceStatus).index(each.status))
