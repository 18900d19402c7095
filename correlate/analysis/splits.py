"""The ways to set workloads aside: folds that part no family, and a seeded sample."""

import hashlib

import numpy as np
import pandas as pd

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Indices, Mask

FOLDS = 5


def standard_folds(groups: pd.DataFrame) -> Indices:
    """The standard split, which is the same on every machine. Fold 0 is the held-out part.

    A row's fold comes from the SHA-256 of its values joined by ``|``.
    """
    text = text_columns.canonical_frame(groups)
    ids, first = text_columns.distinct_rows(text)
    keys = ("|".join(map(str, row)) for row in text.take(first).itertuples(index=False))
    folds = [int(hashlib.sha256(key.encode()).hexdigest()[:8], 16) % FOLDS for key in keys]
    return np.array(folds, dtype=np.int64)[ids]


def assign_folds(groups: Indices, seed: int) -> Indices:
    """Deal whole groups at random into up to five folds, the largest groups first so that the folds are alike."""
    sizes = np.bincount(groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    folds = np.empty(len(sizes), dtype=np.int64)
    folds[shuffled[np.argsort(-sizes[shuffled], kind="stable")]] = np.arange(len(sizes)) % FOLDS
    return folds[groups]


def folds_in_turn(families: Indices, most: int = 10) -> list[Mask]:
    """Masks that hold each family out once. Up to `most` families are each alone, and more are dealt in turn."""
    numbers = np.unique(families, return_inverse=True)[1] % most
    return [numbers == fold for fold in range(numbers.max(initial=-1) + 1)]


def sample(count: int, limit: int, seed: int) -> Indices:
    """Up to `limit` of `count` positions, in order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:limit])
