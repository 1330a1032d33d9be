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
LAYERS = (9, 6, 4, 3, 1, 5, 11)
"""Visited in turn. The last is also the first, so that the loop has no jump."""
FRAME_MS, GLIDE_FRAMES, REST_MS = 40, 6, 1100
COLOURS = 255


def main(address: str = "http://127.0.0.1:8501") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=system_browser())
        page = browser.new_page(viewport={"width": 1120, "height": 720})
        page.set_default_timeout(300_000)
        page.clock.install()
        page.goto(f"{address}/?layer={LAYERS[-1]}")
        page.wait_for_selector(".findings")
        page.wait_for_selector("[data-test-script-state=notRunning]")
        page.wait_for_timeout(1500)
        page.clock.pause_at(time.time() + 60)  # so that frames are evenly spaced on any machine
        frames = [frame for layer in LAYERS for frame in _glide(page, layer)]
    # One palette for all frames lets the file hold only what changes from each to the next.
    width, height = frames[0].size
    sheet = Image.new("RGB", (width, height * len(frames)))
    for number, frame in enumerate(frames):
        sheet.paste(frame, (0, height * number))
    sheet = sheet.quantize(COLOURS)
    first, *rest = (sheet.crop((0, y, width, y + height)) for y in range(0, sheet.height, height))
    durations = ([FRAME_MS] * (GLIDE_FRAMES - 1) + [REST_MS]) * len(LAYERS)
    first.save(FILE, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def _glide(page: Page, layer: int) -> list[Image.Image]:
    page.get_by_role("slider").fill(str(layer))
    page.get_by_role("slider").blur()
    title, picture = (page.locator(part).bounding_box() for part in ("h1", ".diagram"))
    assert title and picture
    top, bottom = title["y"], picture["y"] + picture["height"] + 12
    box = (picture["x"] - 20, top, picture["x"] + picture["width"] + 20, bottom)
    frames = []
    for _ in range(GLIDE_FRAMES):
        page.clock.run_for(FRAME_MS)
        frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB").crop(box))
    return frames


if __name__ == "__main__":
    main(*sys.argv[1:])
