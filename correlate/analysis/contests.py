"""Whether one model's errors are smaller than another's by more than chance, and where."""

from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist
from typing import Literal

import numpy as np
from pydantic import Field

from silcorr.correlate.analysis.families import FamiliesUsed
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.records import Record

LEVEL = 0.05
"""The chance of any false verdict among all the contests."""
SAME = 0.05
"""Errors whose sizes differ by no more points than this are alike."""
_MAX_ENUMERATED = 14
_MAX_DRAWN = 1_000
_DRAWS = 9_999

Change = Literal["improved", "regressed", "same"]


class Contest(Record):
    """One model against another, on the same workloads."""

    run: str
    """The other model."""
    difference: float
    """This model's MAPE less the other's, in points."""
    p_value: float
    """Two-sided, and adjusted for the number of pairs of models."""
    significant: bool
    too_few: bool
    """Whether there are so few families that no difference could be significant."""
    improved: int
    """The workloads on which this model is closer."""
    regressed: int


class RankedWorkload(Record):
    """One workload, or one group of a roll-up, in every model."""

    workload: str
    key: dict[str, str]
    measured: float
    predicted: dict[str, float]
    errors: dict[str, float]
    changes: dict[str, Change]
    """For each model but the first that was named, against the one named before it."""


class Standings(Record):
    """The table of workloads by models, in the metric that ranks them."""

    metric: str
    runs: list[str]
    """The models as they were named."""
    pairs: int
    families: FamiliesUsed
    workloads: list[RankedWorkload]
    """First those on which the models differ most. A long table is cut short."""


class ListedWorkloads(Record):
    """Which workloads the standings hold: those on which the models differ most."""

    skip: int = Field(0, ge=0)
    limit: int = Field(1_000, ge=1)
    change: Literal["improved", "regressed"] | None = None
    """Only those that fare so in one `model`, `against` another."""
    model: str = ""
    against: str = ""

    def among(self, names: Sequence[str], sizes: Floats) -> Indices:
        """Those that pass its filter, from a row of error sizes for each model."""
        if not self.change:
            return np.arange(sizes.shape[1])
        if unknown := [name for name in (self.model, self.against) if name not in names]:
            raise NotFoundError.among("model", unknown[0], names)
        step = sizes[names.index(self.model)] - sizes[names.index(self.against)]
        return np.flatnonzero(step < -SAME if self.change == "improved" else step > SAME)


def change_of(old: float, new: float) -> Change:
    """How one workload fares, from its error in two models."""
    step = abs(new) - abs(old)
    return "same" if abs(step) <= SAME else "improved" if step < 0 else "regressed"


def sign_flip_p_value(differences: Floats, seed: int = 0) -> float:
    """The chance of a mean at least so far from zero, were each difference as likely to have the other sign.

    It is exact for a few differences, drawn at random for more, and from the normal limit for very many.
    """
    values = np.sort(differences[differences != 0])  # so that the order of rows does not move the draws
    count, observed = len(values), abs(values.sum()) * (1 - 1e-12)
    if count <= _MAX_ENUMERATED:
        signs = 1 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)
        return float(np.mean(np.abs(signs @ values) >= observed))
    if count > _MAX_DRAWN:
        return 2 * NormalDist().cdf(-float(observed / np.linalg.norm(values)))
    random = np.random.default_rng(seed)
    blocks = (1 - 2 * random.integers(2, size=(_DRAWS // 9, count), dtype=np.int8) for _ in range(9))
    return (1 + sum(int(np.count_nonzero(np.abs(signs @ values) >= observed)) for signs in blocks)) / (1 + _DRAWS)


def contests(names: Sequence[str], sizes: Floats, families: Indices, seed: int) -> dict[str, list[Contest]]:
    """Each model against each other, from a row of error sizes for each. A family counts as one observation."""
    from statsmodels.stats.multitest import multipletests

    couples = list(combinations(range(len(names)), 2))
    leads = [np.round(np.bincount(families, sizes[a] - sizes[b]).astype(float), 9) for a, b in couples]
    p_values = multipletests([sign_flip_p_value(own, seed) for own in leads], method="holm")[1]
    # Even if one model led in every family, the chance of that would not be below the level.
    too_few = 2 * 0.5 ** len(leads[0]) * len(couples) >= LEVEL
    found: dict[str, list[Contest]] = {name: [] for name in names}
    for couple, p_value in zip(couples, p_values, strict=True):
        for own, other in (couple, couple[::-1]):
            differences = sizes[own] - sizes[other]
            found[names[own]].append(
                Contest(
                    run=names[other],
                    difference=differences.mean(),
                    p_value=p_value,
                    significant=bool(p_value < LEVEL),
                    too_few=too_few,
                    improved=np.count_nonzero(differences < -SAME),
                    regressed=np.count_nonzero(differences > SAME),
                )
            )
    return found
