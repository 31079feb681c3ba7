"""Write docs/workbench.png, a screenshot of the workbench on the sample. Requires Chromium."""

import shutil
import tempfile
from pathlib import Path

from harness import ROOT
from playwright.sync_api import sync_playwright
from process_monitor import serve_workbench

import gpmeasures


def main() -> None:
    text, terms = (ROOT / f"samples/beekeeping{suffix}.txt" for suffix in ("", "-terms"))
    table = gpmeasures.count(text, language="en", n="1-5", min_freq=1, lexicon=terms)
    gold_labels = dict(zip(table.surface, table.label, strict=True))
    options = (text, "--language=en")
    with (
        tempfile.TemporaryDirectory() as directory,
        serve_workbench(Path(directory, "beekeeping"), *options) as url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        page.goto(url)
        page.wait_for_selector("#rows tr")
        page.fill("#annotator", "Sample")
        page.keyboard.press("Enter")
        page.select_option("#view", "proposed")
        for _ in range(15):
            page.wait_for_selector("body[aria-busy=false]")
            visible_terms = page.locator(".term b").all_inner_texts()
            page.keyboard.type("".join("ny"[gold_labels[term]] for term in visible_terms))
        page.click("#evolve")
        page.click("#rank-by-run", timeout=120_000)
        page.wait_for_selector("#run-rows .number")
        page.locator(".term b").get_by_text("colony", exact=True).click()
        page.locator("aside").evaluate("panel => panel.scrollTo(0, 0)")
        page.wait_for_timeout(500)
        page.screenshot(path=ROOT / "docs/workbench.png")


if __name__ == "__main__":
    main()
