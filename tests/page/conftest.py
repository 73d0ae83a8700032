"""A real Chromium, in front of a real stack. These tests run with `make test-page`."""

import os
import re
import shutil
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.rig import Rig

WAIT_MILLISECONDS = 30_000
# The page damages probes at random, and a failure must be repeatable.
SEEDED_RANDOM = "{ let seed = 2027; Math.random = () => (seed = seed * 48271 % 2147483647) / 2147483647; }"


def launch(playwright):
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "these tests need Chromium: install it, or name the program in CHROMIUM"
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="package")
def browser():
    """Playwright runs an event loop in this thread, so it must stop before other folders' tests start."""
    expect.set_options(timeout=WAIT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def stack():
    """A service of these tests' own, since they need to see it with no networks."""
    with Rig() as rig:
        rig.page_url = rig.single().start().web().url
        yield rig


@pytest.fixture
def client(stack):
    client = stack.client()
    for network in client.list_networks():
        client.delete(network.name)
    return client


@pytest.fixture
def visit(browser, stack, client):
    """Opens the page. A test fails if a script throws, the policy is broken, or another site is asked."""
    contexts, faults = [], []

    def note_error(line):
        # The browser also reports each answer that is no success.
        if line.type == "error" and "Failed to load" not in line.text:
            faults.append(line.text)

    def open_page(network=None, tab="recall", *, url=stack.page_url, **options):
        options = {"viewport": {"width": 1280, "height": 900}, "reduced_motion": "reduce", **options}
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.add_init_script(SEEDED_RANDOM)
        page.on("pageerror", faults.append)
        page.on("console", note_error)
        page.on("request", lambda request: url in request.url or faults.append(request.url))
        page.goto(f"{url}/#/networks/{quote(network, safe='')}/{tab}" if network else url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def stripes(client):
    """Four 16×16 pictures, stored as the network "stripes"."""
    rows, columns = np.indices((16, 16))
    pictures = np.array([rows < 8, columns < 8, rows % 4 < 2, columns % 4 < 2], np.int8)
    client.store("stripes", pictures, labels=["top", "left", "lying", "standing"], rule="hebb")
    return pictures


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def recall(page):
    """Presses Recall. Returns the request's body and the service's result."""
    with page.expect_response(re.compile("/recall$")) as exchange:
        press(page, "Recall")
    expect(page.get_by_role("button", name="Recall", exact=True)).not_to_have_attribute("aria-busy", "true")
    return exchange.value.request.post_data_json, exchange.value.json()["results"][0]


def cells(canvas, side=16):
    """What a square picture shows, read from its pixels: 1 for on, 0 for off, and -1 for unknown."""
    script = """(canvas, side) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const middle = (cell) => Math.floor((cell + 0.5) * canvas.width / side);
        return Array.from({ length: side * side }, (_, cell) =>
            data[4 * (middle(Math.floor(cell / side)) * canvas.width + middle(cell % side)) + 3]);
    }"""
    opacity = np.reshape(canvas.evaluate(script, side), (side, side))
    return np.where(opacity == 105, -1, opacity == 255)


def centre(canvas, row, column, side=16):
    box = canvas.bounding_box()
    return box["x"] + (column + 0.5) * box["width"] / side, box["y"] + (row + 0.5) * box["height"] / side


def drag(page, canvas, start, end):
    page.mouse.move(*centre(canvas, *start))
    page.mouse.down()
    page.mouse.move(*centre(canvas, *end))
    page.mouse.up()


def drop(within, *paths):
    within.locator("input[type=file]").set_input_files(paths)
