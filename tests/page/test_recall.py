"""Making a probe, and watching it settle."""

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import hopfield
from tests.rig import eventually

from .conftest import cells, centre, drag, drop, press, recall


def test_two_clicks_lead_from_nothing_to_a_recall_that_plays(visit, client):
    page = visit(reduced_motion="no-preference")
    press(page, "Load a sample")
    _, result = recall(page)
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    verdict = page.get_by_label("Verdict")
    expect(verdict).to_contain_text("Recalled “cat”familiarstable")
    expect(verdict.get_by_role("listitem")).to_have_text(
        [f"{n['label']}{n['distance']}" for n in result["nearest"]]
    )
    flips = len(result["trace"]["flips"])
    expect(page.get_by_label("Position")).to_contain_text(f"flip {flips} of {flips}")
    assert np.array_equal(cells(page.get_by_label("State"), 24), client.patterns("shapes").patterns[0])


def test_a_run_can_be_paused_stepped_and_slid_through(visit, stripes):
    page = visit("stripes")
    request, result = recall(page)
    state, position, trace = page.get_by_label("State"), page.get_by_label("Position"), result["trace"]
    expected = np.array(request["probes"][0])
    expect(page.get_by_label("Energy against flips")).to_be_visible()

    page.get_by_role("slider", name="Step").fill("20")
    expected[trace["flips"][:20]] ^= 1
    assert np.array_equal(cells(state).ravel(), expected)
    press(page, "Step forward")
    expected[trace["flips"][20]] ^= 1
    assert np.array_equal(cells(state).ravel(), expected)
    expect(position).to_have_text(f"flip 21 of 51, iteration 1 · E = {trace['flip_energies'][20]:,.0f}")
    press(page, "Step back")
    expect(position).to_contain_text("flip 20 of")

    page.clock.install(time=0)
    page.clock.pause_at(60)
    press(page, "Play")
    page.clock.run_for(360)
    press(page, "Pause")
    paused = position.text_content()
    page.clock.run_for(1000)
    assert 20 < int(paused.split()[1]) < 51
    expect(position).to_have_text(paused)


def test_a_probe_is_picked_damaged_and_drawn(visit, stripes, tmp_path):
    page = visit("stripes")
    probe = page.get_by_role("application", name="Probe")
    press(page, "standing")
    assert np.array_equal(cells(probe), stripes[3])
    press(page, "Add noise")
    assert (cells(probe) != stripes[3]).sum() == 26
    press(page, "standing")
    press(page, "Erase part")
    assert (cells(probe) <= stripes[3]).all()
    assert cells(probe).sum() < stripes[3].sum()
    press(page, "standing")
    press(page, "Hide part")
    assert (cells(probe) == -1).sum() == 96
    request, result = recall(page)
    assert (request["probes"][0].count(None), result["label"]) == (96, "standing")

    press(page, "Clear")
    drag(page, probe, (2, 0), (2, 15))
    for tool, column in [("Erase", 0), ("Unknown", 1)]:
        page.get_by_role("radio", name=tool).check()
        page.mouse.click(*centre(probe, 2, column))
    assert cells(probe)[2].tolist() == [0, -1] + [1] * 14
    recall(page)
    expect(page.get_by_label("Verdict")).to_contain_text("unfamiliar")

    Image.fromarray(stripes[1] == 0).resize((64, 64)).save(tmp_path / "probe.png")
    drop(page, tmp_path / "probe.png")
    expect(page.get_by_label("Waiting for the service")).to_be_hidden()
    assert np.array_equal(cells(probe), stripes[1])


def test_update_and_temperature_reach_the_service(visit, stripes):
    page = visit("stripes")
    page.get_by_label("Update").select_option("random")
    page.get_by_role("slider", name="Temperature").fill("1")
    request, result = recall(page)
    assert (request["update"], request["temperature"][0], result["outcome"]) == ("random", 256, "stable")
    page.get_by_label("Cool down").uncheck()
    assert recall(page)[0]["temperature"] == 256
    expect(page.get_by_label("Verdict")).to_contain_text("unstable")


def test_a_cycle_loops(visit, client):
    client.set_weights("ring", [[0, 1], [-1, 0]])
    page = visit("ring", reduced_motion="no-preference")
    page.get_by_label("Update").select_option("sync")
    recall(page)
    expect(page.get_by_label("Verdict")).to_contain_text("oscillating, period 4")
    position = page.get_by_label("Position")
    for state in (4, 1):
        eventually(lambda state=state: position.text_content() == f"cycle: state {state} of 4", 60)


def test_named_columns_and_pairs(visit, stripes):
    page = visit()
    press(page, "Samples")
    page.get_by_role("combobox", name="Sample").select_option("animal classes")
    press(page, "Load")
    press(page, "owl")
    chip = page.get_by_role("button", name="flies")
    chip.click()
    expect(chip).to_have_attribute("aria-pressed", "mixed")
    recall(page)
    expect(page.get_by_role("group", name="Output").locator("[data-state=on]")).to_have_text(["bird"])
    page.get_by_label("Probe the outputs").check()
    press(page, "herring")
    recall(page)
    expect(page.get_by_role("group", name="Input").locator("[data-state=on]").first).to_have_text("scales")


def test_real_values_as_a_table_and_as_pictures(visit, client, rng):
    names = hopfield.Names(["height", "weight"])
    client.store("dogs", [[25, 3.5], [70, 40]], labels=["terrier", "mastiff"], names=names, neurons="real")
    page = visit("dogs")
    probe = page.get_by_role("group", name="Probe")
    probe.get_by_label("height").fill("68")
    probe.get_by_label("weight").fill("")
    recall(page)
    expect(page.get_by_role("group", name="State").locator("output")).to_have_text(["68", "40"])

    pictures = rng.random((3, 8, 8, 3))
    client.store("colours", pictures, labels=["a", "b", "c"], neurons="real")
    page = visit("colours")
    page.get_by_label("Beta").fill("50")
    assert recall(page)[0]["beta"] == 50
    corner = page.get_by_label("State").evaluate("c => [...c.getContext('2d').getImageData(9, 9, 1, 1).data]")
    assert np.allclose(corner, [*255 * pictures[0, 0, 0], 255], atol=1)


def test_the_keyboard_and_a_finger_draw_and_a_phone_needs_no_sideways_scrolling(visit, stripes):
    page = visit("stripes", viewport={"width": 360, "height": 740}, has_touch=True, color_scheme="dark")
    probe = page.get_by_role("application", name="Probe")
    page.get_by_role("button", name="Clear").press("Enter")
    for key in ("ArrowUp", "Space", "Shift+ArrowRight"):
        probe.press(key)
    page.touchscreen.tap(*centre(probe, 5, 3))
    assert np.argwhere(cells(probe)).tolist() == [[5, 3], [7, 8], [7, 9]]
    recall(page)
    expect(page.get_by_label("State")).to_be_in_viewport()
    for tab, shown in [
        ("Patterns", "Stored patterns"),
        ("Weights", "Rows:"),
        ("Evaluate", "Findings"),
        ("Solve", "Problem"),
    ]:
        page.get_by_role("link", name=tab, exact=True).tap()
        expect(page.get_by_text(shown).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 24)")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 250)")
