"""The curves page in a real browser, beside a Streamlit app with one Plotly chart.

    python -m benchmarks.app_speed [--rounds 5]

The first chart is timed from starting the server. A filter change is timed from the click until the
script has finished, and every chart on the page is drawn with its new numbers and painted. The
opening view is measured on a server that has shown nothing else.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.server import MAIN, serving
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import SHIPPED, list_results
from run import system_browser

ONE_CHART = """
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

power = st.segmented_control("Filter", ["Either", "Yes", "No"], default="Either", required=True)
table = pd.DataFrame({"y": [x ** len(power) for x in range(12)]})
st.plotly_chart(go.Figure(go.Scatter(y=list(table["y"]), mode="lines+markers")))
"""
_POINT = ".js-plotly-plot .point"
_IDLE = "[data-test-script-state=notRunning]"
_LINES = """[...document.querySelectorAll(".js-plotly-plot")]
  .flatMap(chart => chart.data).filter(trace => trace.mode === "lines+markers").length"""
_CLICK = """async ([name, idle]) => {
  const known = new WeakMap();  // so that watching takes no time from the page
  const numbers = data =>
    known.get(data) ?? known.set(data, JSON.stringify(data.map(trace => trace.y))).get(data);
  // A chart's keyed container stays on the page while the chart itself is replaced.
  const drawn = () => [...document.querySelectorAll("[class*=st-key-chart-], .stPlotlyChart")]
    .map(place => place.querySelector(".js-plotly-plot:has(.point)")?.data)
    .map(data => data && numbers(data));
  const before = drawn(), start = performance.now();
  const renewed = now => now.length && now.every(chart => chart && !before.includes(chart));
  [...document.querySelectorAll("[role=radio]")].find(b => b.textContent === name).click();
  while (!document.querySelector(idle) || !renewed(drawn()))
    await new Promise(done => setTimeout(done, 5));
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""


@contextmanager
def opened(browser: Browser, script: Path, path: str) -> Iterator[tuple[Page, float]]:
    """A page that shows its first chart, and the seconds since its server was started."""
    with browser.new_page(viewport={"width": 1400, "height": 900}) as page:
        start = time.perf_counter()
        with serving(script) as (address, _):
            page.set_default_timeout(300_000)
            page.goto(f"{address}/{path}")
            page.wait_for_selector(_POINT)
            yield page, time.perf_counter() - start


def filter_change(page: Page, rounds: int) -> tuple[float, float]:
    """The first change, to a filter that nobody has used, and the median of later ones."""
    times = []
    for name in ["Yes", "No", "Either"] * (rounds + 1):
        page.wait_for_selector(_IDLE)
        page.wait_for_timeout(500)
        times.append(page.evaluate(_CLICK, [name, _IDLE]))
    return times[0], statistics.median(times[3:])


def visit(page: Page, **state: object) -> None:
    page.goto(f"{page.url.partition('?')[0]}?{urlencode(state, doseq=True)}")
    page.wait_for_selector(_POINT)
    page.wait_for_selector(_IDLE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    entries = list_results(SweepManifest, [SHIPPED])[0]
    runs = {entry.label: entry.folder.path.name for entry in entries}  # a link names folders
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=system_browser())
        baseline = Path(folder) / "one_chart.py"
        baseline.write_text(ONE_CHART, encoding="utf-8")
        shutil.copytree(MAIN.parent / ".streamlit", baseline.parent / ".streamlit")
        apps = [(baseline, ""), (MAIN, "curves")]
        starts: list[list[float]] = [[], []]
        for _ in range(rounds):
            for times, app in zip(starts, apps, strict=True):
                with opened(browser, *app) as (_, seconds):
                    times.append(seconds)
        theirs, ours = map(statistics.median, starts)
        print(f"first chart: {ours:.2f} s against {theirs:.2f} s, so {ours / theirs:.2f}×")

        with opened(browser, *apps[0]) as (page, _):
            theirs = filter_change(page, rounds)[1]
        with opened(browser, *apps[1]) as (page, _):
            cases = {"the opening view": [], f"all {len(runs)} runs drawn": list(runs.values())}
            for name, drawn in cases.items():
                visit(page, models=drawn)
                n_lines = page.evaluate(_LINES)
                first, ours = filter_change(page, rounds)
                print(
                    f"filter change, {name} ({n_lines} lines): {ours:.2f} s against "
                    f"{theirs:.2f} s, so "
                    f"{ours / theirs:.1f}× ({first / theirs:.1f}× for one never used)"
                )


if __name__ == "__main__":
    main()
