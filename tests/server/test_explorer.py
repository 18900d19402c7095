"""Compare as an explorer, and the pages that its links lead to."""

import html
import io
import re
from datetime import UTC, datetime

import pandas as pd
from playwright.sync_api import expect

from tests.builders import make_run, store
from tests.server.browsing import KEY, MARKUP, MODEL, RTL, WORSE, address, follow, links, rows, text, words


def summary(page):
    return expect(page.locator("#pairs .tools p").first)


def test_a_class_a_search_and_a_sort_change_the_table_in_place_and_the_address_keeps_them(team, page):
    page.goto(address(team, "compare", predicted=MODEL, measured=RTL))
    text(page)
    page.evaluate("window.isTheSamePage = true")
    assert rows(page, ".classes")[0][1:] == ["6", "20.00%", "-20.00%", "30.0%"]
    assert len(rows(page)) == 50
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#pairs tbody tr")).to_have_count(10)
    page.get_by_role("link", name="19 to 24").click()
    summary(page).to_have_text("6 of 60 pairs of time, where size is 19 to 24. MAPE 6.67%, bias -6.67%.")
    page.get_by_label("Search the workloads").press_sequentially("#? 2")
    summary(page).to_contain_text("5 of 60 pairs")
    page.locator("#pairs").get_by_role("link", name="Predicted").click()
    expect(page.locator("#pairs th").nth(1)).to_have_text("Predicted ↓")
    shown = rows(page)
    assert [row[0] for row in shown] == [f"{MARKUP} {size}" for size in (24, 23, 22, 21, 20)]
    assert shown[-1][1:] == ["20 us", "25 us", "-20.00%"]
    assert page.evaluate("window.isTheSamePage")
    download = team.http.get(page.get_by_role("link", name="Download CSV").get_attribute("href"))
    assert pd.read_csv(io.StringIO(download.text))["size"].tolist() == [24, 23, 22, 21, 20]
    page.reload()
    text(page)
    assert rows(page) == shown


def test_a_drag_over_the_scatter_adds_a_filter_which_the_way_back_and_the_tabs_keep(team, page):
    page.goto(address(team, "compare", predicted=MODEL, measured=RTL, where="size <= 3", search="#?"))
    text(page)
    page.locator(".chart").first.scroll_into_view_if_needed()
    first, second, _ = (point.bounding_box() for point in page.locator(".scatterlayer .point").all()[:3])
    page.mouse.move(first["x"] - 8, first["y"] + 15)
    page.mouse.down()
    page.mouse.move(second["x"] + 15, second["y"] - 8, steps=4)
    page.mouse.up()
    summary(page).to_contain_text("2 of 3 pairs of time, where measured from")
    assert {row[0] for row in rows(page)} == {f"{MARKUP} 1", f"{MARKUP} 2"}
    chips = ["in the box on the scatter plot", "the name holds “#?”"]
    assert page.locator(".chip").all_inner_texts() == chips
    history = team.http.get(page.locator("#pairs tbody a").first.get_attribute("href"))
    assert "2 of 3 pairs" in words(team.http.get(links(history)["Back to the comparison"]))
    assert "2 of 3 pairs" in follow(page, "Workloads")
    page.get_by_role("link", name=chips[0]).click()
    summary(page).to_contain_text("3 of 3 pairs of time, where the name holds")


def test_fields_offer_what_the_runs_have_and_messages_name_fields(team):
    shown = html.unescape(team.http.get("compare", params={"predicted": MODEL, "measured": RTL}).text)
    assert all(f'<option value="{name}">' in shown for name in (WORSE, RTL, "time", "size", KEY))
    refused = team.http.get("compare", params={"predicted": MODEL, "measured": "ungated-rtl"}).text
    assert "“Allow unlike designs”" in refused
    assert "--allow-mismatch" not in refused


def night(server, number, workloads, factor, **stated):
    stated |= {"key": ["op", "size"], "design": "npu", "at": datetime(2026, 3, number, tzinfo=UTC)}
    frame = pd.DataFrame({"op": "=a, size=b", "size": workloads, "time": 1.0})
    measured = make_run(f"rtl-{number}", frame.assign(time=2.0), source="rtl", **stated)
    store(server.workspace, make_run(f"model-{number}", frame.assign(time=2.0 * factor), **stated), measured)
    return f"model-{number}", f"rtl-{number}"


def test_a_gates_counts_open_their_workloads_and_its_advice_ends_with_the_pin(server):
    server.workspace.pin("main", *night(server, 1, range(100), 1.1))
    later = night(server, 2, range(90, 103), 1.5, tags={"commit": "1f3a9c"})
    server.workspace.gate("main", *later)
    gate = server.http.get("gate?night=2")
    assert "2026-03-02 00:00 UTC" in words(gate)
    assert "silcorr baseline pin" in words(gate)
    for count, sizes, errors in (
        ("90", range(90), "+10.00%n/a"),
        ("10", range(90, 100), "+10.00%+50.00%"),
        ("3", range(100, 103), "n/a+50.00%"),
    ):
        listed = re.findall(r"size=(\d+)(\S+)", words(server.http.get(links(gate)[count])))
        assert listed == [(str(size), errors) for size in sizes]
    named = words(server.http.get(links(gate)["mape_rise (time)"]))
    assert re.findall(r"size=(\d+)\+10.00%\+50.00%", named) == list(map(str, range(90, 100)))
    history = server.http.get(links(gate)["op==a, size=b, size=0"])
    assert {"model-1", "+10.00%"} < links(history).keys()
    trend = server.http.get("trend?baseline=main")
    assert "1f3a9c" in words(trend)
    assert links(trend)["2026-03-02 00:00"] == "gate?night=2"
    assert "Baseline main" in words(server.http.get(links(trend)["2026-03-01 00:00"], follow_redirects=True))
    server.workspace.pin("main", *later, author="ada", reason="new kernels")
    pinned = words(server.http.get("gate?night=2"))
    assert "since been pinned to these runs, by ada" in pinned
    assert "silcorr baseline pin" not in pinned


def test_a_trend_whose_reference_is_withdrawn_says_so(server):
    server.workspace.pin("main", *night(server, 1, range(3), 1.1))
    server.workspace.withdraw("rtl-1", reason="wrong testbench")
    shown = words(server.http.get("trend?baseline=main"))
    assert "with a withdrawn run are left out" in shown
    assert "No nights are recorded" not in shown
    assert "rests on a withdrawn run" in words(server.http.get("/"))


def test_a_history_sets_each_prediction_against_its_own_revision(server):
    night(server, 1, [7], 1.1, revision="A")
    night(server, 2, [7], 1.3, revision="B")
    store(
        server.workspace,
        make_run(
            "late", {"op": ["=a, size=b"], "size": 7, "time": 1.0}, key=["op", "size"], design="npu", revision="A"
        ),
    )
    shown = server.http.get("workload", params={"key.op": "=a, size=b", "key.size": 7})
    errors = re.findall(r"(model-\d|late)2\S* \d\d:\d\d.*?([-+][\d.]+%)1(rtl-\d)", words(shown))
    assert sorted(errors) == [
        ("late", "-50.00%", "rtl-1"),
        ("model-1", "+10.00%", "rtl-1"),
        ("model-2", "+30.00%", "rtl-2"),
    ]
    assert all(f"rtl revision {revision}" in shown.text for revision in "AB")


def test_a_group_opens_its_members_and_a_download_holds_no_formula(server):
    runs = dict(zip(("predicted", "measured"), night(server, 1, range(3), 1.1), strict=True))
    for choice, step, then in (
        ("rollup", "Its members", "3 of 3 pairs"),
        ("on", "Its workloads in rtl-1", "3 of 3 workloads"),
    ):
        group = server.http.get(links(server.http.get("pairs", params={**runs, choice: "op"}))["=a, size=b"])
        assert then in words(server.http.get(links(group)[step]))
    assert '"\'=a, size=b"' in server.http.get("pairs.csv", params=runs).text


def test_unmatched_workloads_are_listed_and_a_withdrawal_reaches_a_table_that_is_kept(server):
    runs = {"predicted": night(server, 1, range(3), 1.1)[0], "measured": night(server, 2, range(2, 9), 1.1)[1]}
    alone = server.http.get("compare" + links(server.http.get("compare", params=runs))["6"])
    assert "6 workloads of time (only measured)" in words(alone)
    assert "is withdrawn" not in words(server.http.get("pairs", params=runs))
    server.workspace.withdraw("rtl-2", reason="wrong testbench")
    assert "is withdrawn: wrong testbench" in words(server.http.get("pairs", params=runs))


def test_a_correction_shows_what_it_does_to_later_runs(server):
    server.workspace.fit(*night(server, 1, range(30), 2), name="half", method="scale")
    server.workspace.apply("half", "model-1", run="halved")
    night(server, 2, range(20, 40), 2.2)
    shown = server.http.get("correction?name=half")
    assert "model-2rtl-220120.00%10.00%10120.00%10.00%" in words(shown)
    assert {"model-1", "rtl-1", "halved", "30 pairs"} < links(shown).keys()


def test_a_runs_page_sorts_all_of_its_workloads_and_opens_the_failed_ones(server):
    counters = {f"event_{n}": 1 for n in range(7)}
    columns = {"w": range(150), **counters, "cycles": range(1, 151), "status": ["ok"] * 149 + ["failed"]}
    store(server.workspace, make_run("rtl", columns, metrics=[*counters, "cycles"], config={"l2": "<512>"}))
    shown = server.http.get("run?name=rtl")
    assert ("l2 = <512>" in words(shown), "event_6" in words(shown)) == (True, False)
    assert "event_6" in links(server.http.get("run?name=rtl&metric=event_6"))
    largest = server.http.get(links(shown)["cycles"])
    assert re.findall(r"key\.w=(\d+)", largest.text)[:2] == ["148", "147"]
    last = server.http.get(links(server.http.get(links(largest)["cycles ↓"]))["Next"])
    assert re.findall(r"key\.w=(\d+)", last.text)[-2:] == ["148", "149"]
    failed = server.http.get("run?name=rtl&status=failed")
    assert re.findall(r"key\.w=(\d+)", failed.text) == ["149"]
    assert "run?name=rtl&amp;status=failed" in shown.text


def test_one_page_of_a_list_is_not_sorted_as_if_it_were_all(team, monkeypatch):
    assert 'class="sortable"' in team.http.get("runs").text
    monkeypatch.setattr("silcorr.server.pages.layout.stretch", lambda request, page: (0, 3))
    assert 'class="sortable"' not in team.http.get("runs").text


def test_the_overview_scores_and_names_the_newest_runs_that_can_be_compared(server):
    store(server.workspace, make_run("bandwidth", {"size": [1], "time": 1}, key=["size"], source="rtl", design="npu"))
    store(
        server.workspace,
        make_run(
            "alone",
            {"op": ["a"], "size": 1, "time": 1},
            key=["op", "size"],
            design="npu",
            at=datetime(2020, 1, 1, tzinfo=UTC),
        ),
    )
    assert "add “Pair on” = size" in words(server.http.get("/"))
    night(server, 1, range(3), 1.1)
    for source in ("model", "rtl"):
        steps = {"op": "a", "interval": range(3), "time": 1}
        store(server.workspace, make_run(f"{source}-steps", steps, key=["op", "interval"], source=source, design="npu"))
    assert {"10.00%", "model-1 against rtl-1"} < links(server.http.get("/")).keys()
