"""Writing from a browser, with markup in what is typed."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup

from silcorr.operations.worklist import ShowGapOperation
from tests.builders import store
from tests.server.browsing import BASELINE, MARKUP, MODEL, RTL, SIZES, address, follow, marked_run, text, words

FORMS = {
    "pin": {"name": "main", "predicted": MODEL, "measured": RTL},
    "withdraw": {"run": RTL, "reason": "why"},
    "update-worklist": {"predicted": MODEL, "measured": RTL},
    "assign": {"id": "G1", "owner": "me"},
    "note": {"id": "G1", "text": "what"},
    "accept": {"id": "G1", "reason": "why"},
    "reinstate": {"run": RTL},
    "retire": {"name": "main", "reason": "why"},
    "reinstate-baseline": {"name": "main"},
    "upload": {"run": "new", "source": "rtl"},
}
SIGNERS = {"ada": "write", "bo": "write", "guest": "read"}


@pytest.fixture
def stocked(server):
    store(server.workspace, marked_run(MODEL, 1), marked_run(RTL, 1.25, source="rtl"))
    return server


def test_a_writer_signs_in_and_pins_withdraws_and_reinstates(stocked, page, monkeypatch):
    token = stocked.tokens.add("ada", "write").token
    monkeypatch.setenv("SILCORR_TOKEN", token)
    page.goto(address(stocked, "pin", predicted=MODEL, measured=RTL, where="size <= 40"))
    page.get_by_label("Token").fill(token)
    follow(page, "Sign in", "button")
    page.get_by_label("Reason").fill(MARKUP)
    assert "Fill in “Name”" in follow(page, "Pin a baseline", "button")
    page.get_by_label("Name", exact=True).fill(f"{BASELINE} ")
    assert "are taken: 40 of 60" in follow(page, "Pin a baseline", "button")
    assert f"Baseline {BASELINE} is {MODEL}" in follow(page, "Confirm", "button")
    pin = stocked.workspace.baseline(BASELINE).baseline
    assert (pin.author, pin.reason, pin.where) == ("ada", MARKUP, "size <= 40")
    follow(page, RTL)
    follow(page, "Withdraw this run")
    page.get_by_label("Reason").fill(MARKUP)
    assert re.search(f"Withdrawn\t.*\tada\t{re.escape(MARKUP)}", follow(page, "Withdraw a run", "button"))
    assert stocked.workspace.list_runs("source=rtl").runs[0].withdrawn == MARKUP
    page.goto(address(stocked, "run", name=RTL))
    follow(page, "Reinstate this run")
    assert "is withdrawn" not in follow(page, "Reinstate a run", "button")


@pytest.mark.parametrize(
    "header", [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}]
)
def test_another_site_cannot_write_with_a_writers_cookie(stocked, header):
    stocked.http.post("sign-in", data={"token": stocked.tokens.add("ada", "write").token})
    for path, fields in FORMS.items():
        assert stocked.http.post(path, data=fields, headers=header).status_code == 403, path
        assert stocked.http.get(path, params=fields).status_code == 200, path
    assert "is withdrawn" not in stocked.http.get("run", params={"name": RTL}).text
    assert "No baselines" in stocked.http.get("baselines").text
    assert stocked.http.post("pin", data=FORMS["pin"]).status_code == 303


def test_a_reader_is_offered_no_write_and_a_stranger_is_refused(stocked):
    token = stocked.tokens.add("guest", "read").token
    assert {stocked.http.post(path, data=fields).status_code for path, fields in FORMS.items()} == {401}
    stocked.http.post("sign-in", data={"token": token})
    assert {stocked.http.post(path, data=fields).status_code for path, fields in FORMS.items()} == {403}
    assert "Withdraw this run" not in stocked.http.get("run", params={"name": RTL}).text


def test_a_gap_is_followed_assigned_noted_and_accepted(server, page):
    store(server.workspace, marked_run(MODEL, 1), marked_run(RTL, np.where(SIZES <= 20, 1.25, 1), source="rtl"))
    page.goto(address(server, "update-worklist", predicted=MODEL, measured=RTL))
    assert "Opened: G1." in follow(page, "Update the worklist", "button")
    page.goto(server.url)
    assert "1 gap: 1 open" in follow(page, re.compile("^1$"))
    assert "20 of 60 pairs of time, where the workload is in gap G1" in follow(page, re.compile("^20$"))
    page.go_back()
    follow(page, "G1")
    page.get_by_label("Owner").fill(MARKUP)
    page.get_by_label("Ticket").fill("javascript:alert(1)")
    page.get_by_label("Your name").first.fill("ada")
    assert "Its ticket" not in follow(page, "Assign", "button")
    page.get_by_label("Note").fill(f"note {MARKUP}")
    assert f"note {MARKUP}" in follow(page, "Add a note", "button")
    page.get_by_label("Reason").fill(MARKUP)
    assert [field.input_value() for field in page.get_by_label("Your name").all()] == ["ada"] * 3
    assert "G1 (accepted)" in follow(page, "Accept", "button")
    gap = server.workspace.perform(ShowGapOperation("G1"))
    assert (gap.owner, gap.notes, gap.reason, gap.history[1].author) == (MARKUP, [f"note {MARKUP}"], MARKUP, "ada")
    assert [event.author for event in gap.history] == ["someone in a browser", "ada", "ada", "ada"]
    page.get_by_label("Owner").fill("")
    assert "Owner: nobody" in follow(page, "Assign", "button")
    page.get_by_label("Reason").fill("It matters after all.")
    assert "G1 (open)" in follow(page, "Revoke", "button")


def hidden(response, action):
    """The hidden fields of the form that posts to an action."""
    form = BeautifulSoup(response.text, "html.parser").find("form", action=action)
    return {field["name"]: field["value"] for field in form.find_all("input", type="hidden")}


def test_a_pin_is_shown_first_and_a_repeat_undoes_no_rollback(stocked):
    workspace, http = stocked.workspace, stocked.http
    workspace.pin("main", MODEL, RTL, where="size <= 40")
    shown = http.post("pin", data=FORMS["pin"] | hidden(http.get("pin"), "pin"))
    assert "took only the workloads where size <= 40, and now takes all" in words(shown)
    assert "It takes the workloads where size <= 40." in words(http.get("baseline?name=main"))
    narrowed = http.post("pin", data=FORMS["pin"] | {"once": "a third page", "where": "size <= 9"})
    assert narrowed.text.count('<p class="warnings">The baseline') == 2
    assert workspace.baseline("main").baseline.number == 1
    stale = hidden(http.post("pin", data=FORMS["pin"] | {"once": "another page"}), "pin")
    assert http.post("pin", data=hidden(shown, "pin")).status_code == 303
    workspace.pin("main", MODEL, RTL, where="size <= 40", reason="rollback")
    assert [http.post("pin", data=fields).status_code for fields in (hidden(shown, "pin"), stale)] == [303, 409]
    assert [pin.where for pin in workspace.baseline("main").history] == ["size <= 40", None, "size <= 40"]
    assert http.post("pin", data=FORMS["pin"] | {"name": "Main"}).status_code == 409


def test_a_double_click_a_reload_and_two_people_on_one_gap(server, page, browser):
    store(server.workspace, marked_run(MODEL, 1), marked_run(RTL, np.where(SIZES <= 20, 1.25, 1), source="rtl"))
    server.workspace.update_worklist(MODEL, RTL)
    page.goto(address(server, "gap", id="G1"))
    page.get_by_label("Note").fill("once")
    send = "form => fetch(form.getAttribute('action'), {method: 'POST', body: new FormData(form)}).then(() => 0)"
    page.locator("form[action=note]").evaluate(send)  # the first click of two, which the second overtakes
    follow(page, "Add a note", "button")
    page.reload()
    page.get_by_label("Note").fill("a double click")
    with page.expect_navigation():
        page.get_by_role("button", name="Add a note").dblclick()
    assert server.workspace.gap("G1").notes == ["once", "a double click"]
    with browser.new_context() as other:
        colleague = other.new_page()
        colleague.goto(address(server, "gap", id="G1"))
        colleague.get_by_label("Owner").fill("ann")
        follow(colleague, "Assign", "button")
    page.get_by_label("Ticket").fill("https://tracker.test/1")
    assert "owned by ann" in follow(page, "Assign", "button")
    assert server.workspace.gap("G1").owner == "ann"


def test_a_session_that_has_ended_costs_nothing_that_was_typed(stocked, page, monkeypatch):
    tokens = {name: stocked.tokens.add(name, scope).token for name, scope in SIGNERS.items()}
    monkeypatch.setenv("SILCORR_TOKEN", tokens["bo"])
    stocked.workspace.pin(BASELINE, MODEL, RTL)
    night = stocked.workspace.gate(BASELINE, MODEL, RTL).night
    page.goto(address(stocked, "baseline", name=BASELINE))
    page.get_by_label("Token").fill(tokens["ada"])
    follow(page, "Sign in", "button")
    follow(page, "Retire this baseline")
    page.get_by_label("Reason").fill(MARKUP)
    stocked.tokens.revoke("ada")
    page.get_by_role("button", name="Retire a baseline").click()
    for token, said in (("wrong", "not a token of this server"), (tokens["guest"], "a token that may write")):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_text(said).wait_for()
    page.get_by_label("Token").fill(tokens["bo"])
    assert f"is retired, by bo: {MARKUP}" in follow(page, "Sign in", "button")
    page.goto(address(stocked, "gate", night=night))
    assert "has since been retired" in text(page)
    assert "Pin these runs" not in text(page)
    assert "baseline main" not in follow(page, "Overview")
    follow(page, "Baselines")
    follow(page, BASELINE)
    follow(page, "Reinstate this baseline")
    assert f"Baseline {BASELINE} is {MODEL}" in follow(page, "Reinstate a baseline", "button")


def test_an_update_that_changed_nothing_is_not_called_done(stocked):
    store(stocked.workspace, marked_run("newer", 1.1))
    for model in (MODEL, "newer"):
        stocked.workspace.update_worklist(model, RTL)
    answer = stocked.http.post("update-worklist", data=FORMS["update-worklist"], follow_redirects=True)
    assert "The worklist is left as it is" in words(answer)
    assert "Done" not in words(answer)
    assert 'class="verdict good"' not in answer.text
