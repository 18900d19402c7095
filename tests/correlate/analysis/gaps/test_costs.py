import re

import numpy as np
import pandas as pd
import pytest

from silcorr.correlate.analysis.gaps.ranking import find_gaps
from silcorr.correlate.analysis.gaps.results import GapOptions
from silcorr.correlate.data.metrics import Metric
from silcorr.correlate.matching.selection import Selected
from silcorr.reports.views import costs
from tests.builders import make_run, store
from tests.cores import MISCOUNTED, gaps_of, runs, slices, story, timed

KEY = ["benchmark", "slice"]


def named(report):
    return [(cost.metric, cost.fault, cost.per_event) for cost in report.costs]


def cost(metric, per_event, fault="cost"):
    return (metric, fault, pytest.approx(per_event, rel=0.06))


LATENCY, MISPREDICTS = cost("l2_misses", 30), cost("mispredicts", 14, "count")


def test_gaps_leads_with_the_missing_cycles_and_blames_no_consequence(workspace, cli):
    store(workspace, *runs(*story()))
    said = cli("gaps model rtl --metric ipc").out
    assert said.startswith("30 cycles are missing for each L2 miss.")
    said, aside = re.subn(r"Set aside as consequences of ipc: .*power.*", "", said)
    assert aside == 1
    assert not [text for text in ("power", "bandwidth", "fixed cost", "multiply") if text in said]
    (found,) = cli("gaps model rtl --json").json["costs"]
    assert (found["metric"], found["fault"], found["per_event"]) == LATENCY
    assert found["interval"]["low"] < 30 < found["interval"]["high"]
    model, rtl = story()
    left = ((model.cycles + found["per_event"] * model.l2_misses) / rtl.cycles - 1).abs().mean()
    assert found["recoverable"] == pytest.approx(100 * ((model.cycles / rtl.cycles - 1).abs().mean() - left))


def test_no_fixed_cost_is_fitted_to_ipc():
    ipc = slices().assign(ipc=np.random.default_rng(0).uniform(0.4, 3, 120))[[*KEY, "ipc"]]
    gaps = gaps_of(ipc.assign(ipc=ipc.ipc + 0.125), ipc, "ipc").gaps
    assert {gap.fix.fixed_cost for gap in gaps} == {None}


def test_a_wrong_count_is_told_from_a_wrong_cost_and_placed():
    report = gaps_of(*story("both"))
    assert named(report) == [LATENCY, MISPREDICTS]
    where = report.costs[1].miscount
    assert (where.feature, where.values, where.error) == ("benchmark", MISCOUNTED, pytest.approx(-40, abs=0.1))


@pytest.mark.parametrize("fault", ["noise", "clock", "benchmarks"])
def test_an_error_that_no_event_causes_gives_no_cost(fault):
    model, rtl = story("none")
    by_benchmark = np.random.default_rng(0).lognormal(0, 0.08, 12)[np.arange(120) % 12]
    factor = {"noise": 1, "clock": 0.9, "benchmarks": by_benchmark}[fault]
    assert gaps_of(model.assign(cycles=model.cycles * factor, ipc=model.ipc / factor), rtl).costs == []


def disguised(table, latency):
    return table.drop(columns=["power", "bandwidth"]).assign(
        x1=table.power,
        x2=table.bandwidth,
        x3=2 * table.cycles + 50 * table.l2_misses,
        x4=table.l2_misses * latency,
        x5=4 * table.cycles,
        x6=table.cycles - 0.4 * table.instructions,
    )


def test_consequences_are_known_by_their_values_under_any_name():
    model, rtl = story("both")
    report = gaps_of(disguised(model, 60), disguised(rtl, 90))
    assert named(report) == [LATENCY, MISPREDICTS]
    assert set(report.cost_search.consequences) == {"ipc", "x1", "x2", "x3", "x4", "x5", "x6"}
    assert not [counter.name for counter in report.counters if counter.name.startswith("x")]
    assert named(gaps_of(model, disguised(rtl, 90))) == [LATENCY, MISPREDICTS]


@pytest.mark.parametrize(
    ("name", "rate", "metric"),
    [
        ("l2_mpki", lambda t: 1000 * t.l2_misses / t.instructions, "cycles"),
        ("L2MissesPerCycle", lambda t: t.l2_misses / t.cycles, "ipc"),
        ("l2_misses_per_sec", lambda t: t.l2_misses / t.time, "cpi"),
        ("l2_miss_rate", lambda t: 100 * t.l2_misses / t.l2_accesses, "time"),
    ],
)
def test_a_rate_gives_the_cost_of_one_event(name, rate, metric):
    tables = [t.assign(time=t.cycles / 2e9, cpi=1 / t.ipc, l2_accesses=4 * t.l1d_misses) for t in story(counters=6)]
    tables = [t.assign(**{name: rate(t)}).drop(columns="l2_misses") for t in tables]
    assert named(gaps_of(*tables, metric)) == [cost(name, 15e-9 if metric == "time" else 30)]


def test_counts_without_a_length_are_not_set_against_ipc():
    report = gaps_of(*(table.drop(columns=["cycles", "instructions"]) for table in story(counters=4)), "ipc")
    assert report.costs == []
    assert "cannot be counted without each workload's instructions" in " ".join(report.warnings)


def test_events_in_proportion_are_reported_together():
    (found,) = gaps_of(*(table.assign(dram_bytes=64 * table.l2_misses) for table in story())).costs
    assert [(each.metric, each.fault, each.per_event) for each in (found, *found.alike)] == [
        LATENCY,
        cost("dram_bytes", 30 / 64),
    ]


def test_strays_holes_zeros_and_copies_change_little():
    counts = slices(counters=8)
    counts.loc[::2, "l2_misses"] = 0
    model, rtl = timed(counts, l2_misses=60), timed(counts, 0.005)
    rtl.loc[5, "cycles"] *= 20
    model.loc[7, "l2_misses"] *= 1000
    model.loc[20:30, "l2_misses"] = np.nan
    copied = [pd.concat([table.assign(board=board) for board in "abc"]) for table in (model, rtl)]
    report = gaps_of(*copied, key=[*KEY, "board"])
    assert (named(report), report.cost_search.pairs) == ([LATENCY], 360)


def test_a_dozen_pairs_do_and_fewer_are_said_to_be_too_few():
    assert named(gaps_of(*story(count=12, counters=6))) == [LATENCY]
    assert "Too few pairs to search for costs" in " ".join(gaps_of(*story(count=8, counters=6)).warnings)


def test_ignore_and_min_bias_apply_to_counters(workspace):
    model, rtl = story(counters=4)
    store(workspace, *runs(model.drop(columns="l2_misses"), rtl))
    assert named(workspace.gaps("model", "rtl")) == [LATENCY]
    assert workspace.gaps("model", "rtl", min_bias=40).costs == []
    report = workspace.gaps("model", "rtl", ignore=["l2_*", "mispredicts"])
    assert not {"l2_misses", "mispredicts"} & {*(c.metric for c in report.costs), *(c.name for c in report.counters)}


def test_a_roll_up_is_explained_by_its_members_with_their_declared_kinds(workspace, write):
    write("silcorr.toml", '[metrics.far]\nkind = "per cycle"\n')
    tables = [t.assign(far=t.l2_misses / t.cycles).drop(columns=["l2_misses", "bandwidth"]) for t in story(counters=4)]
    store(workspace, *runs(*tables))
    report = type(workspace)().gaps("model", "rtl", metric="ipc", rollup="benchmark")
    assert (report.pairs, report.cost_search.pairs, named(report)) == (12, 120, [cost("far", 30)])


def with_energy(table, per_miss):
    time = table.cycles / 2e9
    energy = 0.5 * time + 1e-10 * table.instructions + per_miss * table.l2_misses
    return table.assign(time=time, energy=energy, power=energy / time)


def test_energy_has_costs_in_joules_and_time_is_one_of_its_causes():
    model, rtl = story("none", counters=6)
    for metric in ("energy", "power"):
        assert named(gaps_of(with_energy(model, 1e-8), with_energy(rtl, 2e-8), metric)) == [cost("l2_misses", 1e-8)]
    slow = [with_energy(table, 2e-8) for table in story(counters=6)]
    assert named(gaps_of(*slow, "energy")) == [cost("time", 0.5, "count")]
    assert gaps_of(*slow, "power").costs == []


@pytest.mark.parametrize("has_own", [True, False])
def test_a_counter_in_watts_costs_a_share_of_itself_and_no_joules(has_own):
    random = np.random.default_rng(0)
    core, dram = random.uniform(1, 3, (2, 60))

    def run(name, source, **watts):
        made = make_run(name, {"w": range(60), **watts}, metrics=list(watts), source=source)
        info = made.info.model_copy(update={"metrics": dict.fromkeys(watts, Metric(unit="W"))})
        return made.model_copy(update={"info": info})

    model = run("model", "model", power=core + dram / 2, dram_power=dram / 2 if has_own else dram)
    rtl = run("rtl", "rtl", power=(core + dram) * random.normal(1, 0.001, 60), dram_power=dram)
    found = find_gaps(Selected([model, rtl], ["power"]), GapOptions()).costs
    said = " ".join([costs.explained(found), *costs.evidence(found)])
    assert re.search(r"100% of that shows" if has_own else r"(49|50)\.\d% of dram_power is missing", said)
    assert not re.search(r"\d m?J\b|joule", said)


def test_keep_puts_back_a_counter_that_seems_a_consequence(workspace):
    model, rtl = (table.rename(columns={"l2_misses": "dram_util"}) for table in story(counters=4))
    store(workspace, *runs(model, rtl))
    assert "dram_util" in workspace.gaps("model", "rtl").cost_search.consequences
    assert named(workspace.gaps("model", "rtl", keep="dram_util")) == [cost("dram_util", 30)]


def test_a_regime_and_a_cost_are_fitted_together_and_validated():
    model, rtl = story(counters=6)
    slow = np.where(model.slice < 3, 0.8, 1)
    report = gaps_of(
        *(t.drop(columns=["ipc", "power", "bandwidth"]) for t in (model.assign(cycles=model.cycles * slow), rtl))
    )
    assert [(gap.kind, gap.title) for gap in report.gaps] == [("cost", "cost of l2_misses"), ("regime", "slice <= 2")]
    assert (named(report), report.gaps[1].fix.slope) == ([LATENCY], pytest.approx(1.25, rel=0.01))
    assert (report.validated.pairs, report.validated.mape < 0.6 < 10 < report.raw.mape) == (60, True)


def test_a_stall_that_only_holds_the_noise_is_no_gap():
    model, rtl = story("none", noise=0.03, counters=4)
    assert gaps_of(model, rtl.assign(stall_cycles=rtl.cycles - 0.4 * rtl.instructions)).gaps == []
