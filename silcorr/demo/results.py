"""What the demo gives back."""

from pathlib import Path
from typing import Self

from pydantic import Field

from silcorr.correlate.comparison import MetricComparison
from silcorr.correlate.corrections.correction import Fitted
from silcorr.correlate.gaps.results import Worklist
from silcorr.correlate.records import Record, Result
from silcorr.correlate.residuals import Residuals
from silcorr.correlate.review import Review


class Score(MetricComparison):
    """How one run of predictions does on one metric."""

    metric: str
    residuals: Residuals = Field(exclude=True)
    """For the page alone."""

    @classmethod
    def of(cls, review: Review) -> Self:
        """From a review of one metric."""
        ((metric, figures),) = review.metrics.items()
        return cls(**dict(figures), metric=metric, residuals=review.residuals[metric])


class NpuStory(Record):
    """What each step found. Gaps and corrections see training workloads only, and scores held-out ones only."""

    v1: Score
    v1_gaps: Worklist
    v1_correction: Fitted
    v1_corrected: Score
    v2: Score
    v2_gaps: Worklist
    v2_correction: Fitted
    v2_corrected: Score
    b_gaps: Worklist
    b_carried: Score
    """With the correction that was fitted on revision A."""
    b_correction: Fitted
    b_corrected: Score


class Demo(Result):
    """What the demo wrote and found."""

    database: Path
    report: Path
    npu: NpuStory
    host: Score
