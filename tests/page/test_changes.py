"""The page while a network changes under it, or an answer is late."""

import numpy as np
from playwright.sync_api import expect

import hopfield

from .conftest import drag, drop, press


def open_tab(page, title):
    page.get_by_role("link", name=title, exact=True).click()


def hold_next(page, action):
    """Keeps back the answer to the next such request. Returns how to wait for it, and to release it."""
    held = []
    page.route(f"**/{action}", lambda route: held.append((route, route.fetch())), times=1)

    def wait():
        while not held:
            page.wait_for_timeout(20)

    def release():
        [(route, response)] = held
        route.fulfill(response=response)
        expect(page.get_by_label("Waiting for the service")).to_be_hidden()

    return wait, release


def test_a_network_that_is_made_again_gets_new_editors(visit, client):
    client.store("clinic", [[1, 1, 1]], names=hopfield.Names(["fever", "cough", "rash"]))
    page = visit("clinic", "patterns")
    adding = page.get_by_role("region", name="Add a pattern")
    adding.get_by_role("button", name="fever").click()

    client.delete("clinic")
    press(page, "Store")
    expect(page.get_by_role("alert")).to_contain_text("no network")
    client.store("clinic", [[1, 1, 1]], names=hopfield.Names(["rash", "cough", "fever"]))
    press(page, "Store")
    expect(page.get_by_role("alert")).to_contain_text("made this network again")

    open_tab(page, "Recall")
    expect(adding).to_be_hidden()
    open_tab(page, "Patterns")
    adding.get_by_role("button", name="fever").click()
    press(page, "Store")
    expect(page.get_by_role("status")).to_contain_text("Stored.")
    assert client.patterns("clinic").patterns.tolist() == [[1, 1, 1], [0, 0, 1]]


def test_a_drawing_follows_the_scale_of_the_stored_pictures(visit, client, tmp_path):
    client.store("grey", np.zeros((0, 16, 16)), neurons="real")
    page = visit("grey", "patterns")
    drag(page, page.get_by_role("application", name="New pattern"), (0, 0), (15, 15))
    np.save(tmp_path / "ramp.npy", np.arange(256).reshape(1, 16, 16))
    drop(page, tmp_path / "ramp.npy")
    stored = page.get_by_role("region", name="Stored patterns").get_by_role("listitem")
    expect(stored).to_have_count(1)
    press(page, "Store")
    expect(stored).to_have_count(2)
    assert np.array_equal(client.patterns("grey").patterns[1], 255 * (1 - np.eye(16)))


def test_late_answers_about_an_earlier_version_are_dropped(visit, client, stripes):
    client.store("stripes", stripes[:1], labels=["twin"])
    page = visit("stripes", "recall")
    wait, release = hold_next(page, "recall")
    press(page, "Recall")
    wait()
    page.get_by_label("Rule").select_option("ridge")
    expect(page.get_by_role("status")).to_contain_text("Learnt again")
    release()
    expect(page.get_by_text("Press Recall to watch")).to_be_visible()

    wait, release = hold_next(page, "evaluate")
    open_tab(page, "Evaluate")
    wait()
    client.forget("stripes", "twin")
    open_tab(page, "Recall")
    open_tab(page, "Evaluate")
    findings = page.get_by_role("region", name="Findings")
    expect(findings).to_be_visible()
    release()
    expect(findings).not_to_contain_text("twin")


def test_a_failed_evaluation_is_tried_again(visit, stripes):
    page = visit("stripes", "recall")
    page.route("**/evaluate", lambda route: route.abort(), times=1)
    open_tab(page, "Evaluate")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    open_tab(page, "Recall")
    open_tab(page, "Evaluate")
    expect(page.get_by_role("region", name="Findings")).to_be_visible()


def test_a_probe_file_has_its_options_and_its_notes(visit, client, tmp_path):
    client.store("sizes", [[1.5, 2], [3, 4]], neurons="real", names=hopfield.Names(["length", "mass"]))
    (tmp_path / "probe.csv").write_text("name;length\nx;1.500\n")
    page = visit("sizes")
    page.get_by_text("From a file").click()
    drop(page, tmp_path / "probe.csv")
    expect(page.get_by_role("alert")).to_contain_text("--decimal")
    page.get_by_text("How to read the files").click()
    page.get_by_label("Decimal mark").select_option("point")
    drop(page, tmp_path / "probe.csv")
    expect(page.get_by_role("status")).to_contain_text("lacks 'mass'")
    expect(page.get_by_label("length")).to_have_value("1.5")
