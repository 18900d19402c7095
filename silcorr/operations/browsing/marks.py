"""The pairs behind a count that no condition on their features describes."""

from contextlib import suppress

import numpy as np

from silcorr.baselines.store import load_key_sets
from silcorr.baselines.worklist.recalling import require_outline
from silcorr.correlate.analysis.corrections.scoring import has_key_among
from silcorr.correlate.analysis.gaps.counters.candidates import candidates
from silcorr.correlate.analysis.gaps.features import FeatureChoice
from silcorr.correlate.analysis.gaps.fixes import miscounted
from silcorr.correlate.analysis.gaps.outlines import EarlierPairs
from silcorr.correlate.analysis.gaps.rules import Counted
from silcorr.correlate.analysis.pair_table import PairTable
from silcorr.correlate.data.arrays import Mask
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.records import Record
from silcorr.correlate.matching.selection import Selected
from silcorr.correlate.store.corrections import load_training_keys
from silcorr.correlate.store.database import Database


class Marks(Record):
    """Each one that is stated must hold."""

    gap: str | None = None
    """In this gap of the worklist."""
    trained: str | None = None
    """Among the workloads that trained this correction."""
    charged: str | None = None
    """With an event of this counter."""
    miscounted: str | None = None
    """With a wrong count of this one."""

    def among(self, database: Database, table: PairTable, selected: Selected) -> Mask:
        """Which of a table's pairs bear them."""
        pairs = table.pairs
        kept = np.ones(len(pairs), dtype=bool)
        if self.gap:
            kept &= _in_gap(database, self.gap, table)
        if self.trained:
            with database.reading() as connection:
                keys = load_training_keys(connection, self.trained)
            kept &= has_key_among(pairs.model.run, keys, table.matching)[pairs.model.rows]
        if self.charged:
            kept &= _with_event(Counted(self.charged, "cost"), table, selected)
        if self.miscounted:
            kept &= _with_event(Counted(self.miscounted, "count"), table, selected)
        return kept


def _in_gap(database: Database, gap: str, table: PairTable) -> Mask:
    """As on the worklist, the workloads that its outline knew stay in or out, and its rule sorts the others."""
    with database.reading() as connection:
        outline = require_outline(connection, gap)
        keys = load_key_sets(connection, {outline.key_set}).get(outline.key_set)
    if keys is None:
        raise NotFoundError(f"{gap} was found in traces, so it has no pairs.")
    places = EarlierPairs.of(keys.as_run(), np.arange(len(keys.keys)), table.pairs, table.matching).positions
    inside = outline.holds(len(keys.keys))[places] & (places >= 0)
    if (places < 0).any():
        with suppress(NotFoundError):  # these runs lack a feature that the rule tests
            inside |= (places < 0) & table.meeting(outline.rule)
    return np.asarray(inside)


def _with_event(event: Counted, table: PairTable, selected: Selected) -> Mask:
    """The counter is read as in a search for gaps."""
    pairs = table.pairs
    kept = pairs.is_positive
    counters = candidates(pairs, np.flatnonzero(kept), selected, FeatureChoice(keep=[event.counter]))
    if event not in counters.columns:
        raise NotFoundError.among("counter", event.counter, counters.events)
    kept[kept] = counters.columns[event][:-1] != 0 if event.fault == "cost" else miscounted(counters, event)
    return kept
