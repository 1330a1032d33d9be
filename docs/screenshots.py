"""Take the README's screenshots from the running app.

python -m docs.screenshots [ADDRESS]
"""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from run import system_browser

FOLDER = Path(__file__).parents[1] / "assets" / "screenshots"
HEIGHTS = {"live": 1010}
"""By page."""


def main(address: str = "http://127.0.0.1:8501") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=system_browser())
        for name, height in HEIGHTS.items():
            page = browser.new_page(viewport={"width": 1400, "height": height})
            page.set_default_timeout(300_000)
            page.goto(f"{address}/{name}")
            page.wait_for_selector(".js-plotly-plot .point")
            page.wait_for_selector("[data-test-script-state=notRunning]")
            page.wait_for_selector(".waiting", state="detached")
            page.wait_for_timeout(1500)
            page.screenshot(path=FOLDER / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
