"""The real app in a process of its own, and a real browser to look at it."""

import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from loopback import free_port

from run import system_browser

CHART = ".js-plotly-plot:visible"  # while it redraws, Streamlit keeps a hidden copy
MAIN = Path(__file__).parents[2] / "app" / "main.py"


@contextmanager
def app_server(folder, port=None, program=None, **environment):
    """Started from ``folder`` with no terminal. Its output goes to ``folder/server.log``."""
    port = port or free_port()
    command = [sys.executable, "-m", "streamlit", "run", MAIN, f"--server.port={port}"]
    command.append("--server.headless=true")
    if program:
        command = [program, "app", f"--port={port}", "--no-browser"]
    with (
        (Path(folder) / "server.log").open("wb") as log,
        subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as process,
    ):
        try:
            address = f"http://127.0.0.1:{port}"
            while not _answers(address):
                assert process.poll() is None, (Path(folder) / "server.log").read_text()
                time.sleep(0.1)
            yield address
        finally:
            process.kill()


def _answers(address):
    with suppress(OSError), urllib.request.urlopen(f"{address}/_stcore/health", timeout=5):
        return True
    return False


def launch_chromium(playwright):
    """The system's Chromium or Chrome if there is one, else Playwright's own."""
    return playwright.chromium.launch(executable_path=system_browser())


def settle(page):
    """Wait until the page's script has run, and nothing is loading."""
    page.wait_for_selector("h1")
    for _ in range(2):
        page.wait_for_selector("[data-test-script-state=notRunning]")
        page.wait_for_selector(".waiting", state="detached")
        page.wait_for_timeout(300)


def box_of(element):
    """A chart is replaced once the page knows the screen's size, and has no box meanwhile."""
    for _ in range(50):
        if box := element.bounding_box():
            return box
        element.page.wait_for_timeout(100)
    raise AssertionError(f"{element} is not drawn")


def plotted(page, chart=0):
    traces = page.locator(CHART).nth(chart)
    traces.locator(".trace").first.wait_for(state="attached")
    return traces.evaluate("chart => chart.data")


def press(page, name):
    page.get_by_role("radio", name=name, exact=True).click()


def upload(page, label, file):
    """By its label, as the last view's file input stays on the page until the new one is drawn."""
    page.get_by_role("region", name=label).locator("input[type=file]").set_input_files(file)


def choose(page, label, option):
    """A list shuts when the page scrolls, so the page must have come to rest first."""
    box = page.get_by_role("combobox", name=label, exact=True)
    box.scroll_into_view_if_needed()
    settle(page)
    box.click()
    page.get_by_role("option", name=option, exact=True).click()


def open_menu_page(page, *names):
    """Follows an entry of the menu, and then any of its tabs."""
    for name in names:
        settle(page)
        page.get_by_role("link", name=name, exact=True).click()


def click_point(page, chart, line, point):
    """Plotly reads clicks from a layer above the points, so the mouse must really go there."""
    traces = page.locator(CHART).nth(chart).locator(".scatterlayer .trace")
    target = traces.filter(has=page.locator(".point")).nth(line).locator(".point").nth(point)
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y, steps=3)
    page.wait_for_selector(".hoverlayer .hovertext")
    page.mouse.click(x, y)
