"""The workloads of a run, as a model's input."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.repeats import reduce_metric
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import find_name
from silcorr.hw.models.columns import dtype_column, numbers, words

DESCRIPTORS_TAG = "descriptors"
"""The tag in which a model's run lists the features that the model added."""

_COUNTS = ("flops", "bytes", "calls")
_MAX_CALLS = 1e15


@dataclass(frozen=True)
class ModelWorkloads:
    """A run, and a row for each of its workloads."""

    run: Run
    frame: pd.DataFrame
    """Their features, and the counts that the run holds as metrics. What an earlier model added is left out."""

    @classmethod
    def of(cls, run: Run, dtype: str | None = None) -> "ModelWorkloads":
        """The workloads of a run. `dtype` is for those that state none."""
        frame = without_descriptors(run).features()
        for name in _COUNTS:
            if (metric := find_name(name, run.info.metrics)) and not find_name(name, frame):
                frame[name] = reduce_metric(run, metric).values
        if dtype:
            column = dtype_column(frame) or "dtype"
            frame[column] = frame[column].astype("str").fillna(dtype) if column in frame else dtype
        return cls(run, frame)

    def check_dtype_used(self, dtype: str) -> list[str]:
        """A warning if no workload took the dtype that was given, since its user expects another answer."""
        _, stated = words(self.frame, dtype_column(self.frame) or "dtype")
        warning = (
            f"{flag('--dtype', dtype)} changes nothing: each workload states its own, and keeps it ({listed(stated)})."
        )
        return [] if dtype.strip().lower() in stated else [warning]

    def calls(self) -> Floats:
        """How many times each workload runs: its feature `calls`, or once."""
        calls = numbers(self.frame, "calls", 1)
        if (wrong := calls[(calls < 0) | (calls > _MAX_CALLS)]).size:
            raise InputError(f"The feature 'calls' is from 0 to {_MAX_CALLS:g}, not {wrong[0]:g}.")
        return calls

    def rests_on_counts(self) -> bool:
        """Whether any workload is described by its FLOPs and bytes, and not by a GEMM's shape."""
        return bool(find_name("flops", self.frame) and np.isnan(sum(numbers(self.frame, size) for size in "mnk")).any())


def without_descriptors(run: Run) -> Run:
    """A run without the features that an earlier model added."""
    added = run.info.tags.get(DESCRIPTORS_TAG, "").split(",")
    return run.rekeyed(run.info.key, run.workloads.drop(columns=[name for name in run.info.features if name in added]))
