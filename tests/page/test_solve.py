"""Solving a sample or a file."""

import json

import numpy as np
from playwright.sync_api import expect

from .conftest import cells, drop, press


def fact(page, term):
    return page.locator("dt", has_text=term).locator("+ dd")


def open_solve(visit, seconds):
    page = visit()
    page.get_by_role("link", name="Solve").click()
    page.get_by_label("Time limit").fill(str(seconds))
    return page


def test_the_best_value_shows_while_a_sample_runs_and_stop_ends_it(visit, client):
    page = open_solve(visit, 200)
    press(page, "Solve")
    expect(page.get_by_label("Best value against seconds").locator("path.series")).to_have_count(1)
    expect(fact(page, "State")).to_have_text("running")
    assert (
        2000
        < int(fact(page, "Best value").text_content().replace(",", ""))
        <= client.list_jobs()[0].best_value
    )
    press(page, "Stop")
    expect(fact(page, "State")).to_have_text("stopped")
    expect(page.get_by_label("Waiting for the service")).to_be_hidden()
    assert client.list_jobs() == []

    page.get_by_role("button", name="24 queens").click()
    page.get_by_label("Time limit").fill("1")
    press(page, "Solve")
    expect(fact(page, "State")).to_have_text("done")
    rows, columns = np.nonzero(cells(page.get_by_label("Best state"), 24))
    expect(fact(page, "Best value")).to_have_text(str(-len(rows)))
    assert len(set(rows)) == len(set(columns)) == len(set(rows + columns)) == len(set(rows - columns)) > 20


def test_a_dropped_file_is_solved_and_its_solution_saved(visit, tmp_path):
    (tmp_path / "loops.txt").write_text("2 3\n1 1 -3\n2 2 1\n1 2 -2\n")
    page = open_solve(visit, 0.2)
    drop(page, tmp_path / "loops.txt")
    press(page, "Solve")
    expect(page.get_by_role("alert")).to_contain_text("loops.txt: it has lines with i = j")
    page.get_by_role("combobox", name="Format").select_option("biqmac")
    press(page, "Solve")
    with page.expect_download() as download:
        press(page, "Save as JSON")
    saved = json.loads(download.value.path().read_text())
    assert (saved["value"], saved["state"]) == (-6, [1, 1])
    expect(fact(page, "Best value")).to_have_text("-6")
