import numpy as np
import pytest

from silcorr import IncomparableError, InputError, SilcorrError, Workspace
from tests.baselines.cases import fired, judge
from tests.builders import make_run

TRUTH = np.full(10, 100.0)
EXACT = (TRUTH, TRUTH)
SMALL_ONES_WORSE = (TRUTH + 20 * (np.arange(10) < 2), TRUTH)
ALL_RULES = {"mape_rise (time)": "fail", "total_error_rise (time)": "fail", "workload_error (time)": "warn"}


def waiver(conditions, expires="2030-06-15"):
    return f'[[waivers]]\nreason = "new DMA"\nexpires = {expires}\n{conditions}\n'


@pytest.mark.parametrize(
    ("policy", "changed"),
    [
        ("", {}),
        ("mape_rise = 4", {"mape_rise (time)": None}),
        ("total_error_rise = 4", {"total_error_rise (time)": None}),
        ('tolerance = "20%"', {"workload_error (time)": None}),
        ('tolerance = "20s"', {"workload_error (time)": None}),
        ('tolerance = "19s"', {}),
        ("strict = true", {"workload_error (time)": "fail"}),
        ("mape_rise = 9\n[metrics.TIME]\nmape_rise = 1\ntotal_error_rise = 9", {"total_error_rise (time)": None}),
        ("[metrics.energy]\nmape_rise = 9", {}),
    ],
)
def test_each_limit_changes_its_rule(policy, changed):
    expected = {title: severity for title, severity in (ALL_RULES | changed).items() if severity}
    assert fired(judge(EXACT, SMALL_ONES_WORSE, policy)) == expected


def test_each_metric_has_its_own_limits():
    def pair(error):
        columns = {"w": ["a"], "time": [100 + error], "energy": [100 + error]}
        return make_run("run", columns, metrics=["time", "energy"])

    old, new = (pair(0), pair(0)), (pair(1.5), pair(0))
    assert fired(judge(old, new, "[metrics.energy]\nmape_rise = 2")) == {"mape_rise (time)": "fail"}
    assert fired(judge(old, new, metrics=["energy"])) == {"mape_rise (energy)": "fail"}
    with pytest.raises(IncomparableError, match="does not suit energy"):
        judge(old, new, 'tolerance = "2us"')


def test_a_class_is_judged_apart_by_its_own_limits():
    loose = '[classes.small]\nwhere = "size < 2"\nmape_rise = 25\ntotal_error_rise = 25\n'
    assert fired(judge(EXACT, SMALL_ONES_WORSE, loose)) == {"workload_error (time, class small)": "warn"}
    assert fired(judge(EXACT, SMALL_ONES_WORSE, loose + 'metric = "energy"')) == ALL_RULES
    assert fired(judge(EXACT, SMALL_ONES_WORSE, loose + 'baseline = "other"')) == ALL_RULES
    slightly = (TRUTH + 0.5 * (np.arange(10) < 2), TRUTH)
    tight = "[classes.key]\nwhere = \"w IN ('w0', 'w1')\"\nmape_rise = 0.2"
    assert fired(judge(EXACT, slightly, tight)) == {"mape_rise (time, class key)": "fail"}


def test_overrides_that_apply_to_nothing_are_named():
    result = judge(EXACT, (TRUTH + 0.1, TRUTH), '[metrics.tiem]\nmape_rise = 0\n[classes.huge]\nwhere = "size > 99"')
    assert result.warnings == [
        "The policy has limits for 'tiem', which is not a metric of baseline 'main'.",
        "No workload is in the policy's class 'huge'.",
    ]


@pytest.mark.parametrize(("where", "message"), [("sise < 2", "no column named 'sise'"), ("size + 1", "condition")])
def test_a_wrong_condition_is_refused_with_its_place(where, message):
    with pytest.raises(SilcorrError, match=f"class 'c'.*{message}"):
        judge(EXACT, EXACT, f'[classes.c]\nwhere = "{where}"')


@pytest.mark.parametrize(
    ("target", "is_met"),
    [
        ("mape <= 4", True),
        ("mape < 4", False),
        ("within_tolerance >= 90", False),
        ("Within_Tolerance>=80%", True),
        ("bias <= 1", True),
        ("abs(bias) <= 1", False),
        ("pearson > 0", False),  # undefined
    ],
)
def test_targets_are_absolute(target, is_met):
    pair = (TRUTH - 20 * (np.arange(10) < 2), TRUTH)
    assert fired(judge(pair, pair, f'targets = ["{target}"]')) == (
        {} if is_met else {f"target {target} (time)": "fail"}
    )


def test_targets_cover_added_workloads_and_may_belong_to_a_class_or_a_metric():
    new = ([*TRUTH, 900], [*TRUTH, 100])
    assert judge(EXACT, new, 'targets = ["mape <= 5"]').findings[0].workloads[0] == "w10"
    assert judge(EXACT, new, 'targets = ["mape <= 5"]\n[metrics.time]\ntargets = []').findings == []
    classes = """
        classes.low = {where = "size < 5", targets = ["mape <= 5"]}
        classes.high = {where = "size > 5", targets = ["mape <= 5"]}
    """
    assert fired(judge(EXACT, new, classes)) == {"target mape <= 5 (time, class high)": "fail"}


def test_old_runs_fail_where_the_policy_limits_their_age():
    assert fired(judge(EXACT, EXACT, "max_age_hours = 30")) == {"max_age": "fail"}
    assert fired(judge(EXACT, EXACT, "max_age_hours = 40")) == {}


@pytest.mark.parametrize("conditions", ['workloads = ["w0", "w1"]', 'where = "size < 2"'])
def test_a_waiver_holds_through_its_last_day_and_is_reported(conditions):
    result = judge(EXACT, SMALL_ONES_WORSE, waiver(conditions), strict=True)
    assert (result.verdict, fired(result)) == ("pass", dict.fromkeys(ALL_RULES, "waived"))
    assert result.findings[0].waivers[0].reason == "new DMA"
    expired = judge(EXACT, SMALL_ONES_WORSE, waiver(conditions, "2030-06-14"))
    assert fired(expired) == ALL_RULES
    assert "The waiver 'new DMA' expired on 2030-06-14. Renew or remove it." in expired.warnings


def test_a_waiver_hides_no_other_workload():
    result = judge(EXACT, SMALL_ONES_WORSE, waiver('workloads = ["w0"]'))
    assert [(found.rule, found.severity, found.workloads) for found in result.findings] == [
        ("mape_rise", "fail", ["w1"]),
        ("total_error_rise", "fail", ["w1"]),
        ("workload_error", "warn", ["w1"]),
        ("workload_error", "waived", ["w0"]),
    ]


@pytest.mark.parametrize(
    ("conditions", "waived"),
    [
        ('rule = "mape_rise"', {"mape_rise (time)": "waived"}),
        ('rule = "mape_rise"\nmetric = "energy"', {}),
        ('rule = "mape_rise"\nbaseline = "other"', {}),
    ],
)
def test_each_condition_narrows_a_waiver(conditions, waived):
    assert fired(judge(EXACT, SMALL_ONES_WORSE, waiver(conditions))) == ALL_RULES | waived


def test_a_missing_workload_can_be_waived_and_a_misspelt_one_is_named():
    result = judge(EXACT, (TRUTH[:9], TRUTH), waiver('workloads = ["w9", "W8"]'))
    assert (result.verdict, fired(result)) == ("pass", {"missing (time)": "waived"})
    assert "The waiver 'new DMA' names 'W8', which none of the runs has." in result.warnings


def test_a_waiver_names_a_key_of_several_parts_in_any_order():
    def run(first):
        return make_run("run", {"m": [1, 2], "shape": ["8, 8", "x"], "time": [first, 1.0]}, key=["m", "shape"])

    for label in ("m=1, shape=8, 8", "shape=8, 8,M=1"):
        assert judge((run(1), run(1)), (run(2), run(1)), waiver(f'workloads = ["{label}"]')).verdict == "pass"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mape_rize = 1", "gate.mape_rize is not a known setting"),
        ("mape_rise = nan", "gate.mape_rise"),
        ('tolerance = "5"', "'5' is not a tolerance"),
        ('targets = ["mape = 5"]', "a target is written like 'mape <= 5'"),
        ('targets = ["speed < 5"]', "on one of pairs, mape"),
        ('waivers = [{rule = "missing", reason = "r"}]', "expires of entry 1 of gate.waivers is missing"),
        ('waivers = [{rule = "missing", reason = " ", expires = 2030-01-01}]', "reason of entry 1 of gate.waivers"),
        ('waivers = [{reason = "r", expires = 2030-01-01}]', "must say what it covers"),
    ],
)
def test_a_wrong_policy_is_refused_with_its_place(write, text, message):
    write("silcorr.toml", f"[gate]\n{text}\n")
    with pytest.raises(InputError, match=f"silcorr.toml: .*{message}"):
        Workspace()


def test_a_target_is_not_met_by_losing_the_worst_workload():
    policy = 'targets = ["mape <= 5"]\n' + waiver('rule = "missing"')
    lost = judge(([*TRUTH[:9], 900], TRUTH), (TRUTH[:9], TRUTH), policy)
    failed = judge((TRUTH[:9], TRUTH), ([*TRUTH[:9], np.nan], TRUTH), policy)
    assert (lost.verdict, failed.verdict, failed.findings[0].workloads) == ("unproven", "unproven", ["w9"])
