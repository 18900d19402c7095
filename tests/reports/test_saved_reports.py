import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from silcorr import Workspace
from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.analysis.residuals import residuals
from silcorr.correlate.matching.pairing import pair
from silcorr.reports.charts.accuracy import histogram
from silcorr.reports.charts.base import Axis, Chart, bars, dots
from silcorr.reports.document import Charts, Document, Table
from silcorr.reports.formatting import percent, quantity
from silcorr.reports.saved import render_html
from tests.builders import make_run

MARKUP = "</script><b id='injected'>&amp;%{x}</b>"
SIZES = np.arange(1, 121)
MEASURED = pd.DataFrame({"size": SIZES, "kind": np.where(SIZES % 4, "plain", MARKUP), "cycles": 100.0 * SIZES})
A4 = {"width": 642, "height": 970}  # within margins of 20 mm


def store(workspace):
    predicted = MEASURED.assign(cycles=MEASURED.cycles * np.where(SIZES > 80, 0.5, 1.01))
    workspace.ingest(predicted[1:], run="model", source="model", key=["size", "kind"], metric="cycles")
    workspace.ingest(MEASURED, run="rtl", source="rtl", key=["size", "kind"], metric="cycles")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    workspace = Workspace(folder / "db.duckdb")
    store(workspace)
    workspace.report("model", "rtl", by="kind", output=folder / "report.html")
    return folder / "report.html"


@pytest.fixture
def visit(browser):
    context, faults = browser.new_context(offline=True), []

    def visit(path, **size):
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.set_viewport_size({"width": 1200, "height": 900} | size)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("requestfailed", lambda request: faults.append(request))
        page.goto(Path(path).absolute().as_uri())
        return drawn(page)

    yield visit
    context.close()
    assert faults == []


def drawn(page):
    page.wait_for_function("!document.querySelector(':is(.chart, .workloads):not(.drawn)')")
    assert page.locator("#injected").count() == 0
    return page


def saying(page, text):
    """The labels in the table of workloads, once its summary starts with the text."""
    page.wait_for_function("text => document.querySelector('output').textContent.startsWith(text)", arg=text)
    return page.locator(".workloads td:first-child").all_inner_texts()


def sizes(labels):
    return [int(label.split(",")[0].removeprefix("size=")) for label in labels]


def test_links_filter_the_workloads_which_sort_search_page_and_download(saved, visit):
    page = visit(saved)
    assert page.locator(".verdict").first.inner_text().startswith("model misses the cycles of rtl")
    assert len(saying(page, "119 of 119 pairs")) == 20
    page.get_by_role("link", name="size > 80").first.click()
    saying(page, "40 of 119 pairs · size > 80")
    page.locator(".workloads").get_by_role("button", name="Measured").click()
    page.get_by_role("button", name="Next").click()
    assert sizes(saying(page, "40 of")) == list(range(100, 80, -1))
    page.get_by_role("searchbox").fill("INJECTED size=11")
    assert sizes(saying(page, "2 of")) == [116, 112]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert pd.read_csv(download.value.path()).values.tolist()[0] == [f"size=116, kind={MARKUP}", 5800, 11600, -50]
    page.get_by_role("searchbox").fill("size=1")
    page.get_by_role("link", name=MARKUP, exact=True).click()
    assert sizes(saying(page, f"6 of 119 pairs · size > 80 · kind is {MARKUP} · the name")) == list(range(120, 99, -4))
    page.locator(".chip", has_text="size > 80").click()
    assert sizes(saying(page, "8 of"))[-2:] == [16, 12]
    page.get_by_role("link", name="30", exact=True).click()
    assert all(size % 4 == 0 for size in sizes(saying(page, f"30 of 119 pairs · kind is {MARKUP}")))
    page.locator("tr", has_text="Only measured").get_by_role("link").click()
    assert sizes(saying(page, "1 in no pair")) == [1]
    page.go_back()
    saying(page, "30 of")


def test_a_drag_or_a_click_on_the_scatter_filters_the_table_and_the_url_keeps_it(saved, visit):
    page = visit(saved)
    scatter = page.locator(".chart").nth(2)  # after the two of the gaps
    scatter.evaluate("chart => chart.scrollIntoView({block: 'center'})")
    outside = scatter.locator(".scatterlayer .trace").last
    box = outside.bounding_box()
    page.mouse.move(box["x"] + box["width"] + 3, box["y"] + box["height"] + 3)
    page.mouse.down()
    page.mouse.move(box["x"] - 1, box["y"] - 1, steps=4)
    page.mouse.up()
    assert min(sizes(saying(page, "40 of 119 pairs · in the box"))) > 80
    page.reload()
    saying(drawn(page), "40 of")
    scatter.scroll_into_view_if_needed()
    page.wait_for_selector(".selectionlayer path", state="attached")
    page.get_by_role("link", name="Show all").click()
    page.wait_for_selector(".selectionlayer path", state="detached")
    scatter.evaluate("chart => chart.scrollIntoView({block: 'center'})")
    scatter.locator(".scatterlayer .point").first.click(force=True)
    assert sizes(saying(page, "1 of")) == [2]


def test_a_large_report_says_what_its_table_leaves_out(workspace, monkeypatch, visit):
    monkeypatch.setattr("silcorr.operations.gaps.SAVED_PAIRS", 10)
    monkeypatch.setattr("silcorr.correlate.analysis.listing.sample_with_outliers", lambda *_: np.arange(5))
    store(workspace)
    workspace.gaps("model", "rtl", output="gaps.html")
    page = visit("gaps.html")
    assert [size > 80 for size in sizes(saying(page, "15 of 119"))] == [True] * 10 + [False] * 5
    assert page.locator("h2, h3").all_inner_texts()[-2:] == ["Workloads", "Provenance"]
    assert "holds 15 of the 119 pairs" in page.inner_text(".workloads")


def test_tables_sort_by_value_with_the_undefined_last(write, visit):
    rows = [(name, quantity(time, "s")) for name, time in {"w10": 9e-6, "w9": None, "w1": 2e-3, "w2": 1}.items()]
    page = visit(write("t.html", render_html(Document("", [Table(("Name", "Time"), rows)]))))
    for heading, order in [("Time", "w2 w1 w10 w9"), ("Time", "w10 w1 w2 w9"), ("Name", "w1 w2 w9 w10")]:
        page.get_by_role("button", name=heading).click()
        assert page.locator("td:first-child").all_inner_texts() == order.split()


def test_nothing_is_clipped_on_a4(saved, write, visit):
    wide = Table(["A long heading"] * 16, [["x" * 80, *[percent(-12345.678)] * 15]] * 2)
    for path in (saved, write("wide.html", render_html(Document("", [wide])))):
        page = visit(path, **A4)
        page.emulate_media(media="print")
        edges = page.locator("table, td, th, .panel").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().right)"
        )
        assert A4["width"] / 2 < max(edges) <= A4["width"]


def test_axes_read_well_on_a_phone(write, visit):
    start = datetime(2030, 6, 1, 12, 0, 28)
    charts = [
        Chart("", Axis(), Axis("IPC"), [dots([start + timedelta(seconds=s) for s in (0, 1)], [0.6, 0.9])], 1070),
        Chart("", Axis("Night"), Axis("IPC", log=True), [dots([1, 2], [0.11, 4.0])], 1070),
        Chart(MARKUP, Axis(MARKUP), Axis(), [bars([1.5, 2], ["<b>a&amp;</b>", "<i>" + "x" * 99 + "end"], name=MARKUP)]),
    ]
    page = visit(write("c.html", render_html(Document("", [Charts(lambda: charts)]))), width=360)

    def ticks(chart, side):
        return page.locator(".chart").nth(chart).locator(f".{side}tick").all_text_contents()

    assert all(tick.startswith("12:00:") and "." not in tick for tick in ticks(0, "x"))
    assert len(set(ticks(0, "x"))) == len(ticks(0, "x")) > 1
    assert "0.8" in ticks(0, "y")
    assert (ticks(1, "x"), ticks(1, "y")) == (["1", "2"], ["0.1", "0.2", "0.5", "1", "2", "5"])
    assert set(ticks(2, "y")) == {"<b>a&amp;</b>", "<i>xxxxxxxx…xxxxxxxxxend"}
    assert page.locator(".chart").nth(2).locator(".legendtext, .xtitle").all_text_contents() == [MARKUP] * 2
    assert min(tick.bounding_box()["height"] for tick in page.locator(".ytick text").all()) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_bars_are_wide_and_named_and_their_axis_has_plain_numbers(write, visit):
    names = ["Model", "The model's own error", "RTL against silicon", "Clock", "Not explained", "Silicon"]
    stacked = [bars(names, [5_000.0] * 6), bars(names, [7_000.0] * 6)]
    measured = make_run("rtl", {"w": SIZES, "time": 1.0}, source="rtl")
    equal = [pair(make_run("model", {"w": SIZES, "time": time}), measured) for time in (1.0, 1.5)]
    charts = [Chart("", Axis(), Axis("Cycles"), stacked), *(histogram(residuals(each, Tolerance())) for each in equal)]
    page = visit(write("c.html", render_html(Document("", [Charts(lambda: charts)]))), width=320)
    first, *histograms = page.locator(".chart").all()
    assert first.locator(".xtick").all_text_contents() == names
    assert {"2,000", "10,000"} < set(first.locator(".ytick").all_text_contents())
    assert all(10 < each.locator(".point path").bounding_box()["width"] < 60 for each in histograms)


@pytest.mark.skipif(sys.platform != "linux", reason="ulimit -v is enforced on Linux only")
def test_a_report_is_written_within_8_gb_of_address_space(workspace):
    store(workspace)
    command = 'ulimit -v 8000000 && "$0" -m silcorr report model rtl --output r.html'
    done = subprocess.run(["bash", "-c", command, sys.executable], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "data-plotly" in Path("r.html").read_text(encoding="utf-8")
