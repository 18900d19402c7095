"""The service behind nginx, with TLS and below a path, as docs/service.md configures it."""

import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from silcorr import Workspace
from silcorr.seam import remote
from tests.builders import store
from tests.server.browsing import MARKUP, MODEL, RTL, follow, marked_run, text

MANUAL = Path(__file__).parents[2] / "docs" / "service.md"
TEMPORARY = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=silcorr "
    "-addext subjectAltName=IP:127.0.0.1 -keyout silcorr.key -out silcorr.crt"
)


@pytest.fixture
def proxy(server, tmp_path):
    """The address at which our own nginx serves the server."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (nginx and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed")
    subprocess.run(CERTIFY.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    ours = {"listen 443": f"listen 127.0.0.1:{port}", "/etc/ssl": str(tmp_path), "http://127.0.0.1:8750": server.url}
    for stated, own in ours.items():
        assert stated in site
        site = site.replace(stated, own)
    settings = tmp_path / "nginx.conf"
    settings.write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {TEMPORARY}\n{site}}}"
    )
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", settings]) as process:
        try:
            while process.poll() is None and not is_listening(port):
                time.sleep(0.05)
            assert process.poll() is None, "nginx did not start"
            yield f"https://127.0.0.1:{port}/silcorr"
        finally:
            process.terminate()


def is_listening(port):
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def test_a_browser_signs_in_writes_and_signs_out(server, proxy, browser, monkeypatch):
    token = server.tokens.add("ada", "write").token
    monkeypatch.setenv("SILCORR_TOKEN", token)
    monkeypatch.setenv("SSL_CERT_FILE", "silcorr.crt")
    monkeypatch.setattr(remote, "_client", remote._client.__wrapped__)  # a process reads its certificates once
    trust = ssl.create_default_context(cafile="silcorr.crt")
    with browser.new_context(ignore_https_errors=True) as context:
        page, asked = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{proxy}/runs?page=1")
        page.get_by_label("Token").fill(token)
        assert f"SILCORR_DB={proxy}\n" in follow(page, "Sign in", "button")
        assert page.url == f"{proxy}/runs?page=1"
        (cookie,) = context.cookies()
        assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/silcorr", True, True)
        follow(page, "More")
        assert f"--db {proxy} fit" in follow(page, "Corrections")

        workspace = Workspace(proxy)
        store(workspace, marked_run(MODEL, 1), marked_run(RTL, 1.25, source="rtl"))
        follow(page, "Overview")
        follow(page, "20.00%")
        page.get_by_role("link", name="Next").click()
        page.get_by_text("Rows 51 to 60").wait_for()
        follow(page, "Pin these runs")
        page.get_by_label("Name", exact=True).fill("main")
        page.get_by_label("Reason").fill(MARKUP)
        follow(page, "Pin a baseline", "button")
        assert "Baseline main" in follow(page, "Confirm", "button")
        pin = workspace.baseline("main").baseline
        assert (pin.author, pin.reason) == ("ada", MARKUP)

        with httpx.Client(verify=trust, trust_env=False, cookies={cookie["name"]: cookie["value"]}) as copy:
            withdrawal, foreign = {"run": RTL, "reason": "why"}, {"Origin": "https://other.test"}
            assert copy.post(f"{proxy}/withdraw", data=withdrawal, headers=foreign).status_code == 403
            assert copy.get(proxy, follow_redirects=True).status_code == 200
            assert "needs a token" in follow(page, "Sign out", "button")
            assert copy.get(f"{proxy}/runs").status_code == 401
        assert context.cookies() == []
        page.goto(f"{proxy}/sign-in")
        assert "needs a token" in text(page)
        assert [url for url in asked if not url.startswith(f"{proxy}/")] == []
