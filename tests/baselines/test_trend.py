from datetime import timedelta

import numpy as np
import pytest

from silcorr.baselines.nights import RunPair
from silcorr.baselines.snapshots import take_snapshots
from silcorr.baselines.trend.run_pairing import couple, has_withdrawn
from silcorr.baselines.trend.series import TrendOptions, trend
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.selection import Selected
from silcorr.correlate.store.catalogue import RunEntry
from tests.baselines.cases import NOW, run_of
from tests.builders import make_run

TRUTH = np.full(8, 100.0)


def night(predicted, measured=None):
    measured = measured or run_of("rtl", np.full(len(predicted.workloads), 100.0), "rtl")
    return RunPair.of(predicted.info, measured.info), take_snapshots(Selected([predicted, measured]))[0]


def test_added_workloads_do_not_pose_as_drift():
    nights = [night(run_of("m", [*TRUTH * 1.1, *[300] * added])) for added in [0] * 4 + [40] * 6]
    (series,) = trend(nights, TrendOptions(), Matching()).series
    assert (series.workloads, series.changes, series.enough_history) == (8, [], True)
    assert [point.mape for point in series.points] == pytest.approx([10] * 10)
    assert (series.points[-1].all_pairs, round(series.points[-1].all_mape)) == (48, 168)


def test_a_broken_night_does_not_shrink_the_fixed_set():
    counts = {"a": 8, "b": 7, "broken": 1, "c": 8}
    result = trend(
        [night(run_of(name, TRUTH[:count] * 1.1)) for name, count in counts.items()], TrendOptions(), Matching()
    )
    (series,) = result.series
    assert [(point.pairs, point.mape is None) for point in series.points] == [
        (7, False),
        (7, False),
        (1, True),
        (7, False),
    ]
    assert not series.enough_history
    assert "lack some of the 7 fixed workloads, and have no figure: broken" in result.warnings[-1]


def test_a_partial_first_night_does_not_narrow_the_trend_in_silence():
    result = trend([night(run_of("m", TRUTH[:count] * 1.1)) for count in (1, 8, 8)], TrendOptions(), Matching())
    assert "only 1 of the latest night's 8 workloads are followed" in result.warnings[0]


def test_a_workload_that_was_lost_is_named_with_its_error():
    result = trend([night(run_of("m", values)) for values in ([*TRUTH, 400], TRUTH)], TrendOptions(), Matching())
    assert result.series[0].lost == 1
    assert "later nights lack w8, so no night's figure covers them. Their MAPE was 300.00%" in result.warnings[0]


def test_a_night_with_no_pairs_is_named():
    empty, _ = night(run_of("crashed", TRUTH))
    assert trend([(empty, {})], TrendOptions(), Matching()).warnings == ["Nights with no pairs are left out: crashed."]


def test_a_change_names_its_runs_and_whose_it_was():
    def stage(number, version, revision):
        model = run_of(
            f"m{number}", TRUTH * {"1": 1.2, "2": 1.1}[version], version=version, tags={"commit": f"c{number}"}
        )
        return night(model, run_of(f"r{number}", TRUTH / {"A": 1, "B": 2}[revision], "rtl", revision=revision))

    stages = ["1A"] * 4 + ["2A"] * 3 + ["2B"] * 3
    (series,) = trend(
        [stage(number, *stated) for number, stated in enumerate(stages)], TrendOptions(), Matching()
    ).series
    first, second = series.changes
    assert (first.index, first.before.predicted.commit, first.after.predicted.commit) == (4, "c3", "c4")
    assert (first.mape_before, first.mape_after, first.model_part, first.reference_part) == pytest.approx(
        (20, 10, -10, 0)
    )
    assert (second.after.measured.name, second.model_part, second.reference_part) == ("r7", 0, pytest.approx(110))
    assert [(cell.version, cell.revision, cell.nights, round(cell.mape)) for cell in series.matrix] == [
        ("1", "A", 4, 20),
        ("2", "A", 3, 10),
        ("2", "B", 3, 120),
    ]


def test_aliases_and_defaults_join_a_history_afterwards():
    columns = {"w": ["first", "first"], "batch": [1, 2], "time": [1.0, 1.0]}
    newer = make_run("new", columns, key=["w", "batch"], source="rtl")
    nights = [night(run_of("old", [110.0])), night(newer, newer)]
    assert "1 of the nights have other key names" in trend(nights, TrendOptions(), Matching()).warnings[0]
    matching = Matching(key_defaults={"batch": "1"}, aliases={"w": {"w0": "first"}})
    (series,) = trend(nights, TrendOptions(), matching).series
    assert [(point.pairs, round(point.mape)) for point in series.points] == [(1, 10), (1, 0)]


def entries(source, runs, dated=True):
    """Catalogue entries from words such as `3.5` or `3.5B`: a day, and a revision. `x3` is withdrawn."""
    blank = dict.fromkeys(RunEntry.model_fields) | {"tags": {}, "source": source}
    found = []
    for word in runs.split():
        at = NOW + timedelta(days=float(word.strip("ABx")))
        stated = {
            "at": at,
            "stored_at": NOW - timedelta(days=1) if dated else at,
            "revision": word.lstrip("x0123456789.") or None,
            "withdrawn": "bad" if "x" in word else None,
        }
        found.append(RunEntry.model_construct(**blank | stated | {"id": (source, word), "name": word}))
    return found


@pytest.mark.parametrize(
    ("predicted", "measured", "dated", "couples"),
    [
        ("1 2 3", "1.1 2.1 3.1", True, "1/1.1 2/2.1 3/3.1"),
        ("1 2 3", "1.1 3.1", True, "1/1.1 2/1.1 3/3.1"),
        ("1 8 9 11", "0 10", True, "1/0 8/0 9/0 11/10"),
        ("5", "1 2 7", True, "5/2 5/1 5/7"),
        ("1A 2B 3A", "0A 2.9B", True, "1A/0A 3A/0A 2B/2.9B"),
        ("1B", "1A", True, ""),
        ("0.1 0.2 0.3", "0.4 0.5 0.6", False, "0.1/0.4 0.2/0.5 0.3/0.6"),
        ("1 2 x3 4", "1.1 2.1 3.1 4.1", True, "1/1.1 2/2.1 4/4.1"),
        ("1 2 3", "1.1 x2.1 3.1", True, "1/1.1 3/3.1"),
        ("1 x2 2.3", "1.1 2.1", True, "1/1.1 2.3/2.1"),
        ("x1 1.1", "x1.01 1.11", True, "1.1/1.11"),
        ("1 x1.1 1.2", "1.01 1.11 1.21", True, "1/1.01 1.2/1.21"),
        ("1 11 12", "0 x10", True, "1/0 11/0 12/0"),
        ("0.1 x0.2 0.3", "0.4 0.5 0.6", False, "0.1/0.4 0.3/0.6"),
        ("0.1 x0.2 0.3", "0.4 0.5", False, "0.1/0.4 0.3/0.5"),
    ],
)
def test_runs_are_coupled_by_revision_and_time(predicted, measured, dated, couples):
    found = couple(entries("model", predicted, dated), entries("rtl", measured, dated), [])
    assert (
        " ".join(f"{ours.name}/{theirs.name}" for ours, theirs in found if not has_withdrawn((ours, theirs))) == couples
    )
