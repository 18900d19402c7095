import gzip
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from tests.server.browsing import MARKUP, follow
from tests.servers import running

TABLE = "kernel,size,latency\ngemm,1,4.5\nconv,2,7\nfft,3,-1\n"
FIELDS = {"run": "rtl", "source": "rtl", "key": ["kernel", "size"], "metric": "time:us=latency"}
OPTIONS = "--run rtl --source rtl --key kernel --key size --metric time:us=latency"


def upload(server, files=(("file", ("rtl.csv", TABLE)),), **fields):
    return server.http.post("/api/v1/upload", data=FIELDS | fields, files=list(files))


def test_curl_gives_what_ingest_gives_and_a_retry_is_stored_once(server, cli, write):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    local = cli(f"ingest {write('rtl.csv', TABLE)} {OPTIONS} --json").json
    fields = ["file=@rtl.csv", "run=rtl", "source=rtl", "key=kernel", "key=size", "metric=time:us=latency"]
    command = ["curl", "-sSf", "--noproxy", "*", *(f"-F{field}" for field in fields), f"{server.url}/api/v1/upload"]
    first, second = (subprocess.run(command, capture_output=True, check=True, timeout=100).stdout for _ in range(2))
    assert "rtl.csv, line 4" in local["warnings"][0]
    assert (json.loads(first), json.loads(second)) == (local, local | {"created": False})
    for query in ("FROM files", "FROM results ORDER BY line"):
        assert cli(f"--db {server.url} sql --json", query).json == cli("sql --json", query).json


def test_the_body_may_be_the_file_itself(server):
    parameters = FIELDS | {"filename": "rtl.csv.gz"}
    response = server.http.post("/api/v1/upload", params=parameters, content=gzip.compress(TABLE.encode()))
    assert response.json()["results"] == 3
    assert server.workspace.query("SELECT name FROM files").rows == [["rtl.csv.gz"]]
    assert upload(server).json()["created"] is False


def test_the_servers_recipes_apply_and_a_configuration_may_come_along(write):
    recipe = '[recipes.nightly]\nsource = "rtl"\nkey = ["kernel"]\nmetric = ["time:ms=latency"]\n'
    with running(settings=write("server/own.toml", recipe)) as server:
        files = [("file", ("rtl.csv", TABLE)), ("config", ("sim.json", '{"banks": 4}'))]
        assert server.http.post("/api/v1/upload", data={"run": "a", "recipe": "nightly"}, files=files).is_success
        assert server.workspace.export("a")["value"][0] == pytest.approx(4.5e-3)
        assert server.workspace.compare("a", "a").measured.config == {"banks": "4"}


def test_a_bad_upload_is_explained_in_the_senders_terms(server, write):
    upload(server)
    table = ("file", ("a.csv", TABLE))
    for response, status, words in [
        (upload(server, design="other"), 409, "already exists"),
        (upload(server, [("file", ("bad.csv", TABLE + "x,4,fast\n"))], run="b"), 400, "bad.csv, line 5"),
        (upload(server, [("file", ("empty.csv", ""))], run="b"), 400, "empty.csv"),
        (upload(server, [("file", ("a.csv", "p,q,r\n1,2,3\n"))], key=[], metric=[]), 400, "send it as fields"),
        (upload(server, config=write("server/sim.ini", "a = 1")), 400, "Leave out 'config'"),
        (upload(server, sorce="rtl"), 400, "sorce is not a known setting"),
        (upload(server, source=["rtl", "model"]), 400, "more than once"),
        (upload(server, recipe="absent"), 404, "no recipe named"),
        (upload(server, run=[]), 400, "needs a file and a run's name"),
        (upload(server, [("file", (None, "rtl.csv"))]), 400, "file=@PATH"),
        (upload(server, [table, table]), 400, "Two files are named"),
        (upload(server, [("file", ("..", TABLE))]), 400, "cannot be a file's name"),
        (upload(server, [("file", ("x" * 300, TABLE))]), 400, "cannot be received"),
    ]:
        message = response.json()["message"]
        assert (response.status_code, words in message, "/upload/" in message) == (status, True, False), message
    assert server.names() == ["rtl"]


def test_a_files_name_cannot_lead_out_of_the_upload(server, tmp_path):
    names = [f"{'../' * 12}{tmp_path}/one.csv", f"{tmp_path}/two.csv"]
    assert upload(server, [("file", (name, TABLE)) for name in names]).json()["results"] == 6
    assert list(Path().glob("*.csv")) == []


def test_the_limit_counts_a_file_after_decompression():
    with running(max_upload=1) as server:
        response = upload(server, [("file", ("rtl.csv.gz", gzip.compress(b"0" * (2**20 + 1))))])
        assert (response.status_code, "limit of 1 MiB" in response.text) == (413, True)


@pytest.mark.parametrize("pattern", ["([^/]+)/", r"^(\w+)"])
def test_a_path_pattern_sees_the_names_that_were_sent(server, pattern):
    files = [("file", (f"{name}/times.csv", TABLE)) for name in ("left", "right")]
    assert upload(server, files, **{"path-pattern": pattern, "workers": "8"}).json()["workloads"] == 6
    assert set(server.workspace.export("rtl")["workload"]) == {"left", "right"}


def test_an_upload_bears_the_stated_name_or_else_the_tokens(server, monkeypatch):
    monkeypatch.setenv("SILCORR_TOKEN", token := server.tokens.add("farm", "write").token)
    server.http.headers["Authorization"] = f"Bearer {token}"
    upload(server), upload(server, run="named", author="Zoë")
    assert [run.author for run in server.workspace.list_runs().runs] == ["farm", "Zoë"]


def test_columns_are_chosen_in_a_browser_which_keeps_the_file(server, page, monkeypatch, tmp_path):
    def press(button, said):
        page.get_by_role("button", name=button).click()
        page.locator(".verdict", has_text=said).wait_for()
        assert page.locator("main img").count() == 0

    def column(name, label):
        return page.get_by_role("group", name=name, exact=True).get_by_label(label)

    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    content = "M,N,<img src=x>,board,latency,spare\n1,2,a,7,4.5,x\n1,2,a,8,4.7,x\n2,2,b,7,9,y\n"
    page.goto(server.url)
    follow(page, "upload a file")
    page.get_by_label("Files").set_input_files({"name": "<b>.csv", "mimeType": "text/csv", "buffer": content.encode()})
    press("Show its columns", "Fill in “Run”")
    page.get_by_label("Run", exact=True).fill(f"{MARKUP} ")
    page.get_by_label("Your name").fill("ada")
    press("Store", "“Source”")
    page.get_by_label("Source").fill("silicon")
    press("Store", "'latency' has no unit")
    column("latency", "Name and unit").fill("time:us")
    for name, role in {"board": "Condition", "<img src=x>": "Key", "spare": "Not stored"}.items():
        column(name, "Use").select_option(label=role)
    press("Check again", "would have 2 workloads and 3 results")
    assert (server.names(), list(scratch.iterdir())) == ([], [])
    assert f"Stored run {MARKUP}: 2 workloads" in follow(page, "Store", "button")
    assert "stored by ada" in follow(page, "Continue")
    info = server.workspace.compare(MARKUP, MARKUP).measured
    assert (info.key, info.features, info.conditions) == (["M", "N", "<img src=x>"], [], ["board"])
    assert list(server.workspace.export(MARKUP).value) == pytest.approx([4.5e-6, 4.7e-6, 9e-6])
    assert list(scratch.iterdir()) == []


def shown(server, content, name="a.csv", **fields):
    """The page that a browser gets for a file, and the field that says which columns it showed."""
    answer = server.http.post("upload", data={"run": "a", "source": "rtl"} | fields, files={"file": (name, content)})
    page = BeautifulSoup(answer.text, "html.parser")
    seen = page.find("input", attrs={"name": "columns"})
    assert "/upload/" not in answer.text
    return page, {"columns": seen["value"]} if seen else {}


def roles(page):
    return {row["aria-label"]: row.find("option", selected=True).text for row in page.find_all(role="group")}


def test_the_page_shows_what_the_options_make_of_each_column_and_stores_only_what_it_showed(server):
    table = "M,N,K,dtype,status,time_us\n1,2,3,fp8,ok,4\n1,2,4,fp8,fail,5\n"
    page, seen = shown(server, table, key="M, N,K", metric="time_us", feature="area=M*N", store="true")
    assert roles(page) == dict.fromkeys("MNK", "Key") | {"dtype": "Not stored", "status": "Status", "time_us": "Metric"}
    assert "choose them again" in page.text  # which a browser without scripts must
    page, _ = shown(server, table, feature="area=M*N", **seen, **{"role.1": "condition"})
    assert "Features: area. Conditions: N." in page.text
    assert "'status' would be taken for one" in shown(server, table, **seen, **{"role.4": "none"}, store="true")[0].text
    assert "Choose a use" in shown(server, table, **seen, **{"role.3": "none", "as.3": "type"}, store="true")[0].text
    assert "columns have changed" in shown(server, TABLE.replace("latency", "cycles"), **seen, store="true")[0].text
    page, _ = shown(server, table, key="M,N,Q")
    assert ("'Q'" in page.text, "fp8" in page.text) == (True, True)
    assert server.names() == []


def test_a_tools_output_and_a_long_table_have_no_columns_to_choose(server):
    log = (Path(__file__).parents[1] / "ingest/formats/fixtures/gem5.txt").read_text()
    for run, name, content in (("log", "stats.txt", log), ("long", "a.csv", "w,metric,value\na,cycles,3\n")):
        page, seen = shown(server, content, name, run=run)
        assert (roles(page), "would have 1 workload" in page.text) == ({}, True)
        shown(server, content, name, run=run, store="true", **seen)
    assert server.names() == ["log", "long"]


def test_the_page_keeps_the_limit_on_size():
    with running(max_upload=1) as server:
        files = {"file": ("a.csv.gz", gzip.compress(b"0" * (2**20 + 1)))}
        assert server.http.post("upload", data={"run": "a", "source": "rtl"}, files=files).status_code == 413
