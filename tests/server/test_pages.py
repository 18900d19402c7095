"""The pages, in Chromium, with markup in every name that a user chooses."""

import re
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest

from silcorr.correlate.analysis.residuals import MAX_POINTS
from silcorr.server.pages.layout import PAGE_ROWS
from tests.builders import make_run, store
from tests.server.browsing import (
    BASELINE,
    DESIGN,
    MARKUP,
    MODEL,
    RTL,
    SILICON,
    WORSE,
    figure,
    follow,
    marked_run,
    rows,
    text,
)
from tests.servers import running


def test_the_overview_shows_each_designs_gate_accuracy_and_trend(team, page):
    page.goto(team.url)
    shown = text(page)
    assert page.locator("tbody td:first-child").all_inner_texts() == [DESIGN, "ungated"]
    assert "10.00%" in shown
    assert "53.33%" in shown  # a third of the workloads at 60% and the others at 50%
    assert "+46.67" in shown
    assert page.locator("polyline").count() == 1
    assert f"Gate {BASELINE}: fail" in follow(page, "FAIL (model)")
    assert "MAPE went from 6.67% to 53.33%" in follow(page, "The trend")


def test_a_reader_goes_from_the_runs_to_a_filtered_comparison_and_shares_it(team, page):
    page.goto(f"{team.url}/runs?selector=source=rtl")
    assert MODEL not in text(page)
    assert f"{MARKUP}={MARKUP}" in follow(page, RTL)
    assert "Choose two runs" in follow(page, "Compare with another run")
    page.get_by_label("Predicted", exact=True).fill(MODEL)
    follow(page, "Show", "button")
    assert figure(page, "MAPE") == "6.67%"
    page.get_by_label("Only workloads where").fill("size <= 40")
    assert "are taken: 40 of 60" in follow(page, "Show", "button")
    assert figure(page, "MAPE") == "10.00%"
    assert "10.00%" in team.http.get(page.url).text
    page.locator(".chart .scatterlayer .point").first.hover(force=True)
    assert MARKUP in page.locator(".hovertext").text_content()
    assert "size <= 20" in follow(page, "Gaps")
    assert "20 of 40 pairs of time, where size <= 20. MAPE 20.00%" in follow(page, "size <= 20")
    history = follow(page, MARKUP)
    assert all(name in history for name in (MODEL, RTL, SILICON, WORSE))
    assert [(row[3], row[5]) for row in rows(page, "main") if row[0] == MODEL] == [("-20.00%", RTL)]
    assert "are taken: 40 of 60" in follow(page, "Back to the comparison")


def test_corrections_and_reviews_keep_markup_as_text(team, page):
    page.goto(f"{team.url}/corrections")
    assert WORSE in follow(page, "<b>double@1")
    page.goto(f"{team.url}/bringup?{urlencode({'model': MODEL, 'rtl': RTL, 'silicon': SILICON})}")
    assert SILICON in text(page)
    assert f"{RTL} misses the time of {SILICON} by 9.09%" in follow(page, "RTL against silicon")
    runs = {"old_predicted": MODEL, "old_measured": RTL, "new_predicted": WORSE, "new_measured": SILICON}
    page.goto(f"{team.url}/speedup?{urlencode(runs)}")
    assert "2.000x predicted, 0.909x measured" in text(page)


def test_a_mistake_is_explained_under_the_form(team, page):
    assert page.goto(f"{team.url}/compare?{urlencode({'predicted': MARKUP, 'measured': RTL})}").status == 404
    assert "No run matches" in text(page)
    assert page.get_by_label("Predicted", exact=True).input_value() == MARKUP
    assert page.goto(f"{team.url}/runs?page=0").status == 400
    assert "page must be greater" in text(page)


@pytest.mark.parametrize(
    ("address", "choice", "words"),
    [
        ("compare", {"tolerance": "25%"}, "Within 25%</dt><dd>100.00%"),
        ("compare", {"by": "size"}, "By size"),
        ("pairs", {"page": "2.0", "predicted_from": "0"}, "Rows 51 to 60 of 60"),
        ("pairs", {"sort": "height"}, "sort must be"),
        ("compare", {"metric": "cycles", "clock": "2GHz"}, "at 2 GHz"),
        ("compare", {"where": "size like 3"}, "of which size holds numbers"),
        ("compare", {"metric": "cycles", "clock": "fast"}, 'name="clock" value="fast"'),
        ("gaps", {"on": "absent"}, "to pair on"),
        ("gaps", {"measured": "ungated-rtl", "allow_mismatch": "true"}, "keys have different names"),
    ],
)
def test_each_choice_changes_the_page(team, address, choice, words):
    assert words in team.http.get(f"/{address}", params={"predicted": MODEL, "measured": RTL, **choice}).text


def test_every_page_of_an_analysis_takes_the_whole_selection_and_no_file(team, tmp_path):
    runs = {"predicted": MODEL, "measured": f"{RTL} ", "model": MODEL, "rtl": RTL, "silicon": SILICON}
    runs |= {"old_predicted": MODEL, "old_measured": RTL, "new_predicted": WORSE, "new_measured": SILICON}
    for address in ("compare", "pairs", "classes", "report", "gaps", "bringup", "speedup", "trend"):
        shown = team.http.get(address, params={**runs, "where": "size <= 40"}).text
        assert "size &lt;= 40 are taken: 40 of 60" in shown, address
        assert all(f'name="{name}"' in shown for name in ("on", "clock", "allow_mismatch", "rollup", "suite")), address
        assert 'name="output"' not in shown
    assert team.http.get("gaps", params={**runs, "output": tmp_path / "a.md"}).status_code == 400
    assert not (tmp_path / "a.md").exists()


def test_a_list_is_split_only_at_commas_outside_brackets_and_quotes(team):
    targets = "time <= 1us where size in (7, 8), time <= 1s where size::text <> 'a,b'"
    shown = team.http.get("bringup", params={"model": MODEL, "rtl": RTL, "silicon": SILICON, "target": targets})
    assert shown.status_code == 200
    assert len(re.findall(r"<td[^>]*>(<a [^>]*>)?time &lt;= 1u?s where", shown.text)) == 2


def test_a_bad_number_keeps_the_form(team):
    shown = team.http.get("trend", params={"baseline": BASELINE, "last": "ten"})
    assert (shown.status_code, 'name="last" value="ten"' in shown.text) == (400, True)
    assert "Last must be a whole number" in shown.text


def test_a_browser_signs_in_returns_to_its_link_and_signs_out(server, page):
    token = server.tokens.add("architect", "read").token
    page.goto(f"{server.url}/runs?selector=source%3Drtl")
    page.get_by_label("Token").fill("wrong")
    assert "not a token of this server" in follow(page, "Sign in", "button")
    page.get_by_label("Token").fill(token)
    assert "No run matches" in follow(page, "Sign in", "button")
    assert page.url == f"{server.url}/runs?selector=source%3Drtl"
    assert "needs a token" in follow(page, "Sign out", "button")


def test_empty_pages_say_what_to_do_next(server):
    for address in ("", "runs", "compare", "gaps", "bringup", "speedup"):
        assert f"SILCORR_DB={server.url}" in server.http.get(f"/{address}").text, address
    assert "fit PREDICTED MEASURED" in server.http.get("/corrections").text
    assert "Choose a workload" in server.http.get("/workload").text
    assert "Check its key" in server.http.get("/workload?key.w=a").text
    store(server.workspace, make_run("alone", {"w": ["a"], "time": 1.0}))
    assert "To see an accuracy here" in server.http.get("/").text
    store(server.workspace, make_run("unlike", {"w": ["b"], "time": 1.0}, source="rtl"))
    assert "cannot be compared" in server.http.get("/").text


def test_large_runs_are_drawn_as_a_sample_with_the_outliers_and_listed_in_pages(server):
    frame = pd.DataFrame({"w": [f"w{n}" for n in range(3 * MAX_POINTS)], "time": 1.0})
    wrong = frame.assign(time=np.where(frame.index % 100 == 7, 3, 1.01))
    store(server.workspace, make_run("model", wrong), make_run("rtl", frame, source="rtl"))
    scatter = re.search('data-chart="([^"]*)"', server.http.get("/compare?predicted=model&measured=rtl").text)[1]
    drawn = set(re.findall(r"&#34;(w\d+)&lt;br", scatter))
    assert set(wrong.w[wrong.time == 3]) < drawn
    assert len(drawn) <= MAX_POINTS
    second = server.http.get("/run?name=rtl&page=2").text
    assert re.findall(r">w(\d+)</a>", second) == [str(n) for n in range(PAGE_ROWS, 2 * PAGE_ROWS)]
    assert 'href="run?name=rtl&amp;page=3">Next' in second


def test_a_tolerance_that_does_not_suit_one_baseline_leaves_the_overview_standing():
    Path("silcorr.toml").write_text('[compare]\ntolerance = "10cycles"\n[gate]\ntolerance = "5%"\n')
    with running() as server:
        store(server.workspace, marked_run("model", 1.1), marked_run("rtl", 1, source="rtl"))
        server.workspace.pin("main", "model", "rtl")
        response = server.http.get("/")
    assert (response.status_code, "10.00%" in response.text) == (200, True)
