"""Making, changing and looking at networks."""

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import hopfield
from tests.rig import eventually

from .conftest import cells, drag, drop, press, recall


def gallery(page):
    return page.get_by_role("region", name="Stored patterns").get_by_role("listitem")


def test_a_network_is_made_drawn_in_added_to_and_deleted(visit, client, tmp_path):
    page = visit()
    dialog = page.get_by_role("dialog")
    press(page, "New network")
    for label, value in {"Name": "mine", "Width": "16", "Height": "16"}.items():
        dialog.get_by_label(label).fill(value)
    press(dialog, "Create")
    drag(page, page.get_by_role("application", name="New pattern"), (0, 0), (15, 15))
    page.get_by_label("Label", exact=True).fill("diagonal")
    press(page, "Store")
    expect(gallery(page)).to_have_text(["diagonal"])
    assert np.array_equal(client.patterns("mine").patterns[0], np.eye(16))

    Image.fromarray(np.indices((64, 64))[0] < 32).save(tmp_path / "floor.png")
    drop(page, tmp_path / "floor.png")
    expect(gallery(page)).to_have_text(["diagonal", "floor"])
    press(page, "Forget diagonal")
    press(dialog, "Forget")
    expect(gallery(page)).to_have_text(["floor"])
    expect(page.get_by_role("complementary")).to_contain_text("mine1 pattern · 16×16")

    press(page, "Delete the network")
    press(dialog, "Cancel")
    assert client.describe("mine").pattern_count == 1
    press(page, "Delete the network")
    press(dialog, "Delete")
    expect(page.get_by_role("button", name="Load a sample")).to_be_visible()
    assert client.list_networks() == []


def test_a_dropped_table_makes_a_network(visit, stripes, client, tmp_path):
    (tmp_path / "clinic.csv").write_text("case,fever,cough,rash\nflu,1,1,0\nmeasles,1,0,1\n")
    page = visit()
    dialog = page.get_by_role("dialog")
    press(page, "New network")
    dialog.get_by_label("Name").fill("stripes")
    drop(dialog, tmp_path / "clinic.csv")
    press(dialog, "Create")
    expect(dialog.get_by_role("alert")).to_contain_text("there is already a network")
    dialog.get_by_label("Name").fill("clinic")
    press(dialog, "Create")
    expect(gallery(page).last.locator("[data-state=on]")).to_have_text(["fever", "rash"])
    assert client.patterns("clinic").labels == ["flu", "measles"]


def test_a_change_of_rule_marks_what_does_not_hold_and_shows_weights_and_curves(visit, client, rng):
    client.store("crowded", rng.integers(2, size=(12, 6, 6)))
    page = visit("crowded", "weights")
    expect(page.get_by_text("A dense network's weights are its patterns")).to_be_visible()
    page.get_by_label("Rule").select_option("hebb")
    matrix = page.get_by_label("Rows: into neuron")
    side = matrix.bounding_box()["width"] / 36
    matrix.hover(position={"x": 5.5 * side, "y": 2.5 * side})
    weight = client.get_weights("crowded").matrix[2, 5]
    expect(page.locator("figcaption")).to_have_text(f"into neuron 2, from neuron 5: {weight:.0f}")

    page.get_by_role("link", name="Patterns", exact=True).click()
    page.reload()
    unstable = client.patterns("crowded").unstable
    assert 0 < len(unstable) < 12
    expect(gallery(page).filter(has_text="does not hold").locator("strong")).to_have_text(unstable)

    page.get_by_role("link", name="Evaluate").click()
    expect(page.get_by_text("This rule is overloaded: try dense.")).to_be_visible()
    expect(page.get_by_label("Recalled exactly against").locator("path.series")).to_have_count(4)


def test_a_large_network_is_fetched_a_page_at_a_time(visit, client):
    client.store("large", hopfield.unpack(np.arange(100_000, dtype=np.uint64)))
    page = visit("large", "patterns")
    expect(gallery(page)).to_have_count(24)
    fetched = page.evaluate("performance.getEntriesByType('resource').map((each) => each.toJSON())")
    assert 0 < sum(each["decodedBodySize"] for each in fetched if "/v1/" in each["name"]) < 20_000
    press(page, "Next page")
    expect(gallery(page).first).to_have_text("24")
    page.get_by_label("First pattern shown").fill("99999")
    page.keyboard.press("Enter")
    expect(gallery(page)).to_have_text(["99998", "99999"])
    expect(page.get_by_role("button", name="Next page")).to_be_disabled()


def test_a_wait_shows_progress_and_a_failure_keeps_the_drawing(visit, stripes, client, tmp_path):
    page, held = visit("stripes", "patterns"), []
    drawing = page.get_by_role("application", name="New pattern")
    drag(page, drawing, (3, 0), (3, 15))
    page.get_by_label("Label", exact=True).fill("x" * 2000)
    page.route("**/store", lambda route: held.append(route), times=1)
    press(page, "Store")
    expect(page.get_by_label("Waiting for the service")).to_be_visible()
    eventually(lambda: page.title() and held)[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("2,000 bytes in a label is past the limit of 1,024")
    expect(page.get_by_label("Waiting for the service")).to_be_hidden()

    (tmp_path / "broken.png").write_text("no picture")
    drop(page, tmp_path / "broken.png")
    expect(page.get_by_role("alert")).to_contain_text("broken.png")
    page.get_by_role("link", name="Solve").click()
    page.go_back()
    assert cells(drawing).sum(axis=1).tolist() == [0] * 3 + [16] + [0] * 12


def test_markup_and_odd_names_stay_text(visit, client):
    markup = "<img src=x onerror=alert(1)>\"'</p><script>alert(2)</script>&amp;"
    for name in ("..", f"a/b?#%{markup}"):
        names = hopfield.Names([markup, "b", "c", "d"])
        client.store(name, [[1, 1, 0, 0]], labels=[markup], names=names, metadata=[{"note": markup}])
        page = visit(name)
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        page.get_by_label("Start from a stored pattern").get_by_role("button").click()
        recall(page)
        expect(page.get_by_label("Verdict")).to_contain_text(f"“{markup}”")
        page.get_by_role("link", name="Patterns", exact=True).click()
        press(page, f"Forget {markup}")
        expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(f"Forget “{markup}”?")
        expect(page.locator("body script, img:not(.brand img)")).to_have_count(0)


def test_a_token_is_asked_for_when_needed_and_stays_out_of_addresses(visit, stack, stripes):
    server = stack.server("--token", "may-write", "--read-token", "may-read")
    stack.wait_for(server)
    page, addresses = visit(url=stack.web(target=server.target).url), []
    page.on("request", lambda request: addresses.append(request.url))

    def answer(reason, token):
        dialog = page.get_by_role("dialog", name="Token").filter(has_text=reason)
        dialog.get_by_label("Token").fill(token)
        press(dialog, "Continue")

    answer("needs a token", "may-guess")
    answer("did not accept", "may-read")
    assert recall(page)[1]["label"] == "top"
    page.get_by_label("Rule").select_option("ridge")
    answer("may only read", "may-write")
    expect(page.get_by_text("Learnt again with ridge")).to_be_visible()
    assert "may-" not in "".join([*addresses, page.url, page.evaluate("JSON.stringify(localStorage)")])
    press(page, "Forget the token")
    press(page.get_by_role("dialog"), "Cancel")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
