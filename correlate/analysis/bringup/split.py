"""Splits each workload's miss into parts that add up."""

from dataclasses import dataclass

import numpy as np

from silcorr.correlate.analysis.bringup import clocks
from silcorr.correlate.analysis.bringup.chip import Chip
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.noise import Sample
from silcorr.correlate.data.readings import StrayReading
from silcorr.correlate.matching import audit
from silcorr.correlate.matching.alignment import align
from silcorr.correlate.matching.pairing import align_audited
from silcorr.correlate.matching.selection import Selected


@dataclass(frozen=True)
class Split:
    """The workloads that the model and the silicon both have, each at four stages."""

    metric: str
    planned_hz: float | None
    rows: Indices
    """Each one's workload in the silicon run."""
    model: Floats
    rtl: Floats
    """NaN where the RTL has no usable result."""
    at_planned: Floats
    """The silicon at the planned clock: of all that it may take there, the nearest to the RTL, or else to the model."""
    bounds: Floats
    """Two rows: the least and the most that it may take there."""
    silicon: Floats
    scaled: Sample
    """The silicon with each result scaled by its clock, so that a clock that varies is no part of its noise."""
    erratic: np.ndarray
    chip: Chip
    left_out: int
    only_predicted: int
    strays: list[StrayReading]
    warnings: list[str]

    def parts(self) -> dict[str, Floats]:
        """The steps from the model to the silicon, which add up to model - silicon. NaN where one does not apply."""
        return {
            "model_to_rtl": self.model - self.rtl,
            "rtl_to_silicon": self.rtl - self.at_planned,
            "model_to_silicon": np.where(np.isnan(self.rtl), self.model - self.at_planned, np.nan),
            "clock": self.at_planned - self.silicon,
        }


def split(selected: Selected) -> Split:
    """Line up the model's, the RTL's and the silicon's runs. The selection's clock is the planned clock."""
    runs, matching = list(selected.runs), selected.matching
    model, rtl, silicon = runs
    infos = [run.info for run in runs]
    planned, warnings = clocks.planned_clock(runs, matching.clock_hz)
    metric = clocks.common_metric(infos, planned)
    # That the clocks differ is what the review is there to weigh, not a reason to doubt it.
    unclocked = [run.restated(clock_hz=None) for run in runs]
    for simulated in unclocked[:2]:
        warnings += align_audited(simulated, unclocked[2], matching)[1]
    alignment = align(runs, matching)
    readings = [clocks.simulated_reading(run.info, metric, planned) for run in (model, rtl)]
    predicted, simulated_values = (alignment.reduce(i, own).values * factor for i, (own, factor) in enumerate(readings))
    chip = Chip.of(silicon, alignment.ids[2], alignment.count, metric, planned)
    if selected.rolled:  # a sum of only some members would lay the rest at the chip's door
        for run in (1, 2):
            simulated_values[alignment.ids[run][selected.rolled.short(run, metric)]] = np.nan
    ids = np.flatnonzero(np.isfinite(predicted) & np.isfinite(chip.observed))
    if not len(ids):
        raise IncomparableError(f"No workload has a usable {metric} in both {model.name!r} and {silicon.name!r}.")
    if left_out := np.count_nonzero(alignment.rows(2) >= 0) - len(ids):
        warnings.append(f"{left_out:,} workloads of {silicon.name!r} failed or have no prediction, and are left out.")
    if lost := np.count_nonzero(np.isnan(simulated_values[ids]) & (alignment.rows(1)[ids] >= 0)):
        warnings.append(f"{lost:,} workloads of {rtl.name!r} failed or are incomplete, so their misses are not split.")
    strays, doubts = chip.screened.strays(ids)
    expected = np.where(np.isnan(simulated_values), predicted, simulated_values)
    return Split(
        metric=metric,
        planned_hz=planned,
        rows=alignment.rows(2)[ids],
        model=predicted[ids],
        rtl=simulated_values[ids],
        at_planned=expected.clip(*chip.bounds)[ids],
        bounds=chip.bounds[:, ids],
        silicon=chip.observed[ids],
        scaled=chip.screened.sample.take(ids),
        erratic=chip.screened.erratic[ids],
        chip=chip,
        left_out=int(left_out),
        only_predicted=int(np.count_nonzero((alignment.rows(0) >= 0) & (alignment.rows(2) < 0))),
        strays=strays,
        warnings=warnings + chip.warnings + audit.check_values(metric, predicted[ids], chip.observed[ids]) + doubts,
    )
