import gzip
import json
import shutil
import subprocess
from pathlib import Path

import pytest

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
