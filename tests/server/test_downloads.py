"""Every page as HTML, Excel and JSON."""

import html
import re
from io import BytesIO

import numpy as np
import openpyxl
import pytest

from silcorr.server.pages import downloads, waiting
from tests.builders import make_run, store
from tests.server.browsing import BASELINE, KEY, MARKUP, MODEL, RTL, SILICON, WORSE, address, links, rows, text
from tests.servers import running

TWO = {"predicted": MODEL, "measured": RTL}
PAGES = {
    "": {},
    "status": {},
    "runs": {},
    "run": {"name": RTL},
    "compare": TWO,
    "classes": {**TWO, "by": "size"},
    "report": TWO,
    "changes": {"predicted": [MODEL, WORSE], "measured": RTL},
    "bringup": {"model": MODEL, "rtl": RTL, "silicon": SILICON},
    "baselines": {},
    "baseline": {"name": BASELINE},
    "gate": {"night": 2},
    "gate-workloads": {"night": 2, "metric": "time"},
    "corrections": {},
    "correction": {"name": "<b>double"},
    "workload": {f"key.{KEY}": f"{MARKUP} 7"},
}


def table_cells(markup):
    cells = re.findall(r"<td([^>]*)>(.*?)</td>", markup, re.DOTALL)
    return [(html.unescape(re.sub("<[^>]*>", "", inner)), "right" in attributes) for attributes, inner in cells]


def sheet_cells(response):
    book = openpyxl.load_workbook(BytesIO(response.raise_for_status().content))
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]


def download(server, name, suffix, /, **asked):
    return server.http.get(name, params={**asked, "download": suffix})


@pytest.mark.parametrize("name", PAGES)
def test_each_download_holds_the_pages_figures(team, name):
    shown = team.http.get(name, params=PAGES[name])
    saved, book, data = (team.http.get(links(shown)[kind]) for kind in ("HTML", "Excel", "JSON"))
    assert all(each.headers["content-disposition"].startswith("attachment") for each in (saved, book, data))
    assert isinstance(data.json()["warnings"], list)

    expected, later = table_cells(shown.text), iter(table_cells(saved.text))
    assert expected
    assert all(cell in later for cell in expected)  # in order, with the rows of further pages between
    assert not re.search(r'<form|<input|<img| src="|href="(?!#|data:)', saved.text.partition("<script")[0])

    cells = sheet_cells(book)
    assert {cell.data_type for cell in cells} <= {"s", "n", "d"}
    texts, numbers = ({cell.value for cell in cells if cell.data_type == kind} for kind in "sn")
    for words, is_figure in expected:
        if is_figure and (figure := re.fullmatch(r"([-+]?[\d,]+\.?(\d*))%?", words)):
            value = float(figure[1].replace(",", ""))
            assert any(abs(value - number) <= 0.51 * 10 ** -len(figure[2]) for number in numbers), words
        elif MARKUP in words:
            assert words in texts


@pytest.mark.parametrize(
    ("name", "asked", "words"),
    [
        ("compare", {**TWO, "by": "size", "where": "size > 9"}, [MODEL, RTL, "--by", "size", "--where", "size > 9"]),
        ("compare", {**TWO, "metric": "cycles"}, [MODEL, RTL, "--metric", "cycles"]),
        ("gaps", TWO, [MODEL, RTL]),
        ("runs", {"selector": "source=model", "page": 2}, ["source=model"]),
    ],
)
def test_the_json_is_the_commands(team, cli, name, asked, words):
    assert download(team, name, "json", **asked).json() == cli(f"--db {team.url} {name} --json", *words).json


def test_a_paged_table_downloads_every_filtered_row_or_says_that_it_cannot(server, monkeypatch):
    names = [f"={n}+1" for n in range(250)]
    store(server.workspace, make_run("m", {"w": names, "time": np.arange(250) + 2.0}))
    store(server.workspace, make_run("r", {"w": names, "time": 1.0}, source="rtl"))
    asked = {"predicted": "m", "measured": "r", "predicted_from": 32, "page": 2}
    for name, given, kept in (("pairs", asked, 30), ("compare", asked, 30), ("run", {"name": "m", "page": 2}, 0)):
        listed = [cell for cell in sheet_cells(download(server, name, "xlsx", **given)) if cell.value in names]
        assert sorted((cell.value, cell.data_type) for cell in listed) == sorted((w, "s") for w in names[kept:]), name
    assert download(server, "pairs", "json", **asked).json()["figures"]["workload"] == names[:29:-1]
    assert "predicted_from=32" in download(server, "pairs", "html", **asked).text

    monkeypatch.setattr(downloads, "MOST_ROWS", 200)
    for name, given in (("pairs", asked), ("run", {"name": "m"})):
        assert "at most 200 rows" in download(server, name, "json", **given).json()["warnings"][0]
        assert "at most 200 rows" in download(server, name, "html", **given).text


def test_a_page_that_names_no_result_gives_its_tables_as_json(write):
    write("silcorr.toml", '[suites.large]\nwhere = "w > 1"')
    with running() as server:
        store(server.workspace, make_run("m", {"w": [1, 2], "time": [9, 3]}))
        store(server.workspace, make_run("r", {"w": [1, 2], "time": [1, 2]}, source="rtl"))
        table = download(server, "suites", "json", predicted="m", measured="r").json()["tables"][0]
    row = dict(zip(table["columns"], table["rows"][0], strict=True))
    assert (row["Suite"], row["MAPE"], row["Pairs"]) == ("large", 50, 1)


def test_a_download_needs_what_its_page_needs_and_holds_no_token(server):
    store(server.workspace, make_run("m", {"w": [1], "time": 1}))
    token = server.tokens.add("architect", "read").token
    assert [download(server, "runs", suffix).status_code for suffix in ("html", "xlsx", "json")] == [401] * 3
    server.http.headers["Authorization"] = f"Bearer {token}"
    assert token not in download(server, "runs", "html", token=token).raise_for_status().text
    assert download(server, "pin", "html").status_code == 403


def test_a_mistake_is_a_message_and_no_file(team):
    for name, suffix, asked, message in (
        ("runs", "pdf", {}, "html, xlsx or json"),
        ("compare", "xlsx", {}, "no figures to download"),
        ("compare", "json", {**TWO, "metric": "absent"}, "absent"),
    ):
        refused = download(team, name, suffix, **asked)
        assert (refused.is_client_error, message in refused.text) == (True, True)
        assert "content-disposition" not in refused.headers
    assert "Excel" not in links(team.http.get("compare"))


def test_long_work_gives_a_browser_its_file_without_progress(team, monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0)
    found = team.http.get("gaps", params={**TWO, "download": "json"}, headers={"Accept": "text/html"})
    assert found.json()["gaps"][0]["rule"] == "size <= 20"


def test_a_browser_saves_what_it_has_filtered_and_opens_that_offline(team, page, browser, tmp_path):
    page.goto(address(team, "compare", **TWO))
    page.locator("#pairs [type=search]").fill("42")
    page.wait_for_url(re.compile("search=42"))
    shown = rows(page)
    with page.expect_download() as saving:
        page.get_by_role("link", name="HTML", exact=True).click()
    assert saving.value.suggested_filename.startswith("compare-model-")
    saving.value.save_as(tmp_path / "compare.html")
    with browser.new_context(offline=True) as offline:
        saved = offline.new_page()
        saved.goto((tmp_path / "compare.html").as_uri())
        assert "6.67%" in text(saved)
        assert saved.locator(".chart.drawn").count() == page.locator(".chart").count() > 0
        assert [row for row in rows(saved, "main") if row[0].startswith(MARKUP) and len(row) == 4] == shown
    assert len(shown) == 1
