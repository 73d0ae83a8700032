"""Takes the README's picture of the page: `python -m tests.page.screenshot`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.rig import Rig

from .conftest import launch, press, recall

PICTURE = Path(__file__).parents[2] / "docs/images/page.png"

with Rig() as rig, sync_playwright() as playwright:
    page = launch(playwright).new_page(viewport={"width": 1280, "height": 810}, device_scale_factor=1.5)
    page.goto(rig.single().start().web().url)
    press(page, "Load a sample")
    recall(page)
    page.get_by_role("slider", name="Step").fill("88")
    page.get_by_role("heading", level=1).click()
    page.screenshot(path=PICTURE)
