"""The reports of power tools."""

import json
import math

import pytest

from silcorr.correlate.matching.conversions import default_metric
from tests.ingest.tool_files import read, read_edited, read_fixture, read_text, text_of

NAMES = {"total_w": "power", "peak_total_w": "peak_power"}


def test_real_reports_give_their_manifest_s_values_and_groups_that_add_up(shared):
    samples = [s for s in json.loads((shared / "samples" / "manifest.json").read_text()) if "total_w" in s["expected"]]
    assert len(samples) == 7
    for sample in samples:
        reading = read(shared / "samples" / sample["file"])
        for name, value in sample["expected"].items():
            assert reading.values(NAMES.get(name, f"{name[:-2]}_power")) == pytest.approx([value], rel=1e-6), sample
        groups = reading.frame["value"][reading.frame["metric"].str.startswith("group.")]
        assert (groups.sum(), reading.warnings) == (pytest.approx(sample["expected"]["total_w"], rel=0.002), "")


def test_each_column_has_its_own_unit_and_a_user_s_group_is_not_counted_twice():
    reading = read_fixture("power_report.synopsys.rpt")
    values = [reading.values(name)[0] for name in ("power", "leakage_power", "group.sequential", "user_group.adders")]
    assert (values, reading.warnings) == (pytest.approx([4e-3, 1e-6, 1.6992e-3, 3e-4]), "")
    assert "the power of all groups" in read_edited("power_report.synopsys.rpt", "1.5000  (", "2.5000  (").warnings


def test_a_report_copied_from_a_page_reads_the_same():
    copied = read_edited("power_report.synopsys.rpt", " ", "\N{NO-BREAK SPACE}")
    assert copied.frame["value"].equals(read_fixture("power_report.synopsys.rpt").frame["value"])


def test_a_hierarchy_gives_its_top_and_the_blocks_directly_below():
    reading = read_fixture("power_report.hierarchy.rpt")
    assert (reading.values("power"), reading.values("switching_power")) == ([0.1], [0.03])
    blocks = reading.frame[reading.frame["metric"].str.startswith("block.")]
    assert blocks["value"].tolist() == [0.07, 0.03]


def test_leakage_without_a_unit_is_not_added_to_watts():
    text = "Report : power\nLeakage Power Units = Unitless\nTotal Dynamic Power = 2 mW\nCell Leakage Power = {}\n"
    assert math.isnan(read_text(text.format("41.0")).values("power")[0])
    assert read_text(text.format("0.0000")).values("power") == [0.002]


def test_corners_and_appended_reports_are_not_repeats():
    table = "Group Internal Switching Leakage Total\nPower (Watts)\nClock 1 1 {0} {1} 100%\nTotal 1 1 {0} {1} 100%\n"
    corners = read_text(f"=== Slow Corner ===\n{table.format(1, 3)}=== Fast Corner ===\n{table.format(3, 5)}")
    assert (corners.column("corner", "power"), corners.values("power")) == (["Slow", "Fast"], [3, 5])
    assert len(read_text(text_of("power_report.synopsys.rpt") * 2).labels) == 2


def test_vivado_and_mcpat_count_each_group_once():
    vivado, mcpat = read_fixture("vivado_power.rpt"), read_fixture("mcpat.txt")
    assert vivado.frame["value"].tolist() == [0.5, 0.4, 0.1, 0.4, 0, 0.1]
    assert (mcpat.values("power"), mcpat.values("group.cores"), mcpat.warnings) == ([4], [4], "")


def test_two_tools_reports_are_compared_on_their_power(workspace, write):
    model, rtl = write("a/mac.rpt", text_of("mcpat.txt")), write("b/mac.rpt", text_of("vivado_power.rpt"))
    workspace.ingest(model, run="model", source="model")
    workspace.ingest(rtl, run="rtl", source="rtl")
    assert default_metric(*(read(path).run.info for path in (model, rtl))) == "power"
    assert workspace.compare("model", "rtl").metrics["power"].bias == pytest.approx(700)


def test_primetime_s_unit_may_be_an_option_and_its_peak_is_not_its_power():
    text = "Report : Time Based Power\n{}Total Power = 2.5 (100.00%)\nGlitching Power = 0.25\nPeak Power = 40\n"
    assert read_text(text.format("")).values("power") == [2.5]
    scaled = read_text(text.format("\t-unit mW\n"))
    assert [scaled.values(name) for name in ("power", "glitching_power", "peak_power")] == [[2.5e-3], [2.5e-4], [0.04]]


def test_a_user_s_group_is_known_before_a_count_of_cells():
    reading = read_edited("power_report.synopsys.rpt", "%)  u", "%)  u  12")
    assert (reading.values("user_group.adders"), reading.warnings) == ([3e-4], "")


def test_a_time_based_hierarchy_has_its_total_after_the_peak():
    header = "Report : Time Based Power\n  Int Switch Leak Peak Peak Glitch X-tran Total\nHierarchy Power Power %\n"
    reading = read_text(f"{header}soc 0.3 0.2 0.1 7.0 100-101 0.000 0.000 0.6 100.0\n")
    assert (reading.values("power"), reading.values("peak_power")) == ([0.6], [7])
