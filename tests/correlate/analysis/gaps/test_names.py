"""A gap holds the workloads that are wrong, and no others."""

import numpy as np
import pandas as pd
import pytest

from tests.builders import make_run
from tests.planted import holds, runs, workloads


def kernels(factors, sizes=10, seed=0, noise=0.01, flat=False):
    """A kernel for each factor, by which the model is too high for it. With `flat`, the sizes are mere copies."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"kernel": [f"k{n:02}" for n in random.permutation(len(factors))], "factor": factors})
    frame = frame.assign(base=random.uniform(1, 9, len(frame))).merge(
        pd.DataFrame({"size": 2 ** np.arange(sizes)}), how="cross"
    )
    true, key = frame.base * (1 if flat else frame["size"]), ["kernel", "size"]
    measured = frame.assign(time=true * random.normal(1, noise, len(frame)))
    return frame, (
        make_run("model", frame.assign(time=true * frame.factor), key=key),
        make_run("chip", measured, key=key, source="silicon"),
    )


def blamed(found, frame):
    """For each rule, the factors of its workloads and how many there are."""
    return sorted((sorted(set(frame.factor[inside])), inside.sum()) for inside in (holds(f.rule, frame) for f in found))


@pytest.mark.parametrize(("wrong", "total"), [(9, 18), (7, 18), (13, 18), (16, 18), (30, 60)])
@pytest.mark.parametrize("sizes", [2, 10])
def test_a_list_has_every_wrong_kernel_and_no_other(workspace, wrong, total, sizes):
    frame, pair = kernels([1.5] * wrong + [1] * (total - wrong), sizes, seed=wrong)
    assert blamed(workspace.gaps(*pair).gaps, frame) == [([1.5], wrong * sizes)]


@pytest.mark.parametrize("other", [1.2, 0.7])
def test_kernels_with_unlike_errors_are_listed_apart(workspace, other):
    frame, pair = kernels([1.5] * 9 + [other] * 8 + [1] * 7)
    assert blamed(workspace.gaps(*pair).gaps, frame) == sorted([([1.5], 90), ([other], 80)])


def test_copies_confirm_only_the_kernels_that_they_copy(workspace):
    frame, pair = kernels([1.5] * 9 + [1] * 9, 5, flat=True)
    report = workspace.gaps(*pair)
    assert blamed(report.gaps, frame) == [([1.5], 45)]
    assert "say nothing about new ones" in report.warnings[-1]


@pytest.mark.parametrize("total", [18, 40])
def test_kernels_that_are_measured_once_are_named_as_a_lead(workspace, total):
    frame, pair = kernels([1.5, 1] * (total // 2), 1)
    report = workspace.gaps(*pair)
    assert (report.gaps, blamed(report.unconfirmed, frame)) == ([], [([1.5], total // 2)])


@pytest.mark.parametrize("missing", [False, True])
def test_a_corner_that_is_right_is_not_blamed(workspace, missing):
    frame = workloads(400)
    frame["m"] = frame.m.where((frame.index % 10 > 0) | (not missing))
    right = ((frame.m <= 64) & (frame.k > 128)).to_numpy()
    (gap,) = workspace.gaps(*runs(frame, frame.ideal * np.where(right, 1, 1.5), frame.ideal)).gaps
    assert (gap.common, gap.pairs) == (False, holds(gap.rule, frame).sum())
    assert (holds(gap.rule, frame) == ~right).mean() > 0.99


def test_the_common_rule_reads_as_an_expression():
    assert holds("all workloads", workloads(5)).all()


def test_listed_kernels_do_not_vote_for_an_error_of_all_workloads(workspace):
    frame, pair = kernels([1.1] * 4 + [1.05, 1.05, 1.2, 0.9, 0.9, 0.8], 20)
    listed = blamed(workspace.gaps(*pair).gaps, frame)
    assert listed == [([0.8], 20), ([0.9], 40), ([1.05], 40), ([1.1], 80), ([1.2], 20)]


def test_an_error_that_all_kernels_have_is_common_beside_their_own(workspace):
    _, pair = kernels([1.2] * 7 + [1.1, 1.4, 1.4])
    assert [gap.common for gap in workspace.gaps(*pair).gaps] == [True, False, False]
