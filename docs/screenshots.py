"""Record the README's animation of the first screen from the running app.

python -m docs.screenshots [ADDRESS]
"""

import io
import sys
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from run import system_browser

FILE = Path(__file__).parents[1] / "assets" / "screenshots" / "overview.gif"
FRAME_MS, REST_MS = 80, 3000
COLOURS = 255


def main(address: str = "http://127.0.0.1:8501") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=system_browser())
        page = browser.new_page(viewport={"width": 1280, "height": 760}, reduced_motion="reduce")
        page.set_default_timeout(300_000)
        page.clock.install()
        page.goto(address)
        page.wait_for_selector(".findings")
        page.wait_for_selector("[data-test-script-state=notRunning]")
        page.wait_for_timeout(1500)
        page.clock.pause_at(time.time() + 60)  # so that frames are evenly spaced on any machine
        frames = _play(page)
    # One palette for all frames lets the file hold only what changes from each to the next.
    width, height = frames[0].size
    sheet = Image.new("RGB", (width, height * len(frames)))
    for number, frame in enumerate(frames):
        sheet.paste(frame, (0, height * number))
    sheet = sheet.quantize(COLOURS)
    first, *rest = (sheet.crop((0, y, width, y + height)) for y in range(0, sheet.height, height))
    durations = [REST_MS] + [FRAME_MS] * len(rest)
    first.save(FILE, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def _play(page: Page) -> list[Image.Image]:
    """The finished tree, which is the frame that a still reader sees, and then its growth."""
    box = page.locator(".diagram svg").bounding_box()
    assert box
    edges = (
        box["x"] - 16,
        box["y"] - 8,
        box["x"] + box["width"] + 16,
        box["y"] + box["height"] + 12,
    )

    def frame() -> Image.Image:
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB").crop(edges)

    frames = [frame()]
    page.emulate_media(reduced_motion="no-preference")
    page.get_by_role("button", name="Play").dispatch_event("click")
    while page.locator(".diagram .playing").count():
        frames.append(frame())
        page.clock.run_for(FRAME_MS)
    return frames


if __name__ == "__main__":
    main(*sys.argv[1:])
