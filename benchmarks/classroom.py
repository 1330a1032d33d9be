"""A class on the live page, in real browser tabs, while one person browses and another rates.

    python -m benchmarks.classroom [--tabs 20] [--rounds 3] [--words 8] [--memory-gb 4] [--nice 19]

In each round every tab sends its own definition at the same moment. Each answer is checked against
the library's. One wait ends with the answer at the chosen layer, and another with the whole page,
whose map holds every layer. CAP_QUEUE_LIMIT is passed on to the server. Priorities and the cap on
memory need Linux.
"""

import argparse
import asyncio
import math
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import cycle
from typing import Any

import psutil
from playwright.async_api import Browser, Page, async_playwright

import cap_core
from benchmarks.server import serving
from run import system_browser

_WORDS = "small large wild old wooden metal animal tool plant boat house drink of for with".split()  # noqa: SIM905
_LIVE = "live?kind=idm&level=phrase&layer=3&start=tokenizer"
_IDLE = "[data-test-script-state=notRunning]"
_BUSY = "The model is busy"
_SEEN = """([expected, busy]) => {
  const find = selector => document.querySelector(selector);
  const shows = ([row, word, probability]) =>
    find(`${row} .token`)?.textContent.startsWith(word) &&
    (!probability || Math.abs(find(`${row} data`).value / probability - 1) < 0.002);
  return expected.every(shows) || find(".notice.error")?.textContent.includes(busy);
}"""
_WHOLE = f"""() => document.querySelector("{_IDLE}") && document.querySelector(".span-map")"""
_CURVES = "() => JSON.stringify(document.querySelector('.js-plotly-plot')?.data?.map(t => t.y))"

Action = Callable[[], Awaitable[None]]
Expected = list[tuple[str, str, float | None]]
"""Rows of the page, each with how its word begins and perhaps that word's probability."""


def definitions(count: int, n_words: int) -> dict[str, Expected]:
    """Each with what the page should show: its two words, and the first one's probabilities."""
    model, chance, expected = cap_core.load_model(), random.Random(0), dict[str, Expected]()
    while len(expected) < count:
        text = " ".join(["a", *chance.choices(_WORDS, k=n_words - 1)])
        prompt = f'{text} is called a "'
        cap = partial(cap_core.cap, model, prompt, layer=3, level="phrase", start_token="tokenizer")
        written: Any = cap(generate=8)
        before, after = (_first_word(each) for each in (written.clean_text, written.pooled_text))
        expected[text] = [(".before li", before.strip(), None), (".after li", after.strip(), None)]
        if len(before.strip()) > 1 and (score := cap(answer=before).answer):
            expected[text] += [
                (".before .answer", before.strip(), math.exp(score.clean_log_probability)),
                (".after .answer", before.strip(), math.exp(score.pooled_log_probability)),
            ]
    return expected


def _first_word(text: str) -> str:
    """Or its first letter, if that stands alone: there the page may write on where this stops."""
    word = re.match(r" ?(?:[A-Za-z](?![A-Za-z])|[^\W_]+(?:[-_'’][^\W_]+)*)", text)
    return word[0] if word else text[0]


async def tab(browser: Browser, address: str, ready: str) -> Page:
    page = await browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(600_000)
    await page.goto(address)
    await page.wait_for_selector(ready)
    await page.wait_for_selector(_IDLE)
    await page.wait_for_selector(".waiting", state="detached")
    return page


async def give_way(browser: Browser, nice: int) -> None:
    """A class has its own computers, so its tabs get only the processor time that is left over."""
    session = await browser.new_browser_cdp_session()
    for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
        for thread in psutil.Process(process["id"]).threads() if sys.platform == "linux" else ():
            with suppress(psutil.NoSuchProcess):
                psutil.Process(thread.id).nice(nice)


async def ask(page: Page, expected: Expected) -> dict[str, float]:
    """The seconds until each thing that happened. A wrong answer times out."""
    start = time.perf_counter()
    await page.keyboard.press("Enter")
    await page.wait_for_function(_SEEN, arg=[expected, _BUSY], polling=200)
    seconds = time.perf_counter() - start
    if await page.get_by_text(_BUSY).count():
        return {"refused": seconds}
    await page.wait_for_function(_WHOLE, polling=200)
    return {"answered": seconds, "whole page": time.perf_counter() - start}


def browsing(page: Page) -> Action:
    filters = cycle(["Yes", "No", "Either"])

    async def change_filter() -> None:
        before = await page.evaluate(_CURVES)
        await page.get_by_role("radio", name=next(filters), exact=True).dispatch_event("click")
        changed = f"before => ![undefined, before].includes(({_CURVES})())"
        await page.wait_for_function(changed, arg=before, polling=50)

    return change_filter


def rating(page: Page) -> Action:
    async def rate() -> None:
        before = await page.locator(".rating .phrase").text_content()
        for key in ("2", "Enter"):
            await page.keyboard.press(key)
        changed = "before => document.querySelector('.rating .phrase').textContent !== before"
        await page.wait_for_function(changed, arg=before, polling=50)

    return rate


async def repeat(action: Action, until: "asyncio.Future[object]", times: list[float]) -> None:
    while not until.done():
        start = time.perf_counter()
        await action()
        times.append(time.perf_counter() - start)
        await asyncio.sleep(1)


async def meanwhile(
    work: Awaitable[object], actions: dict[str, Action], times: dict[str, list[float]]
) -> None:
    task = asyncio.ensure_future(work)
    others = (repeat(act, task, times.setdefault(name, [])) for name, act in actions.items())
    await asyncio.gather(task, *others)


async def run(
    address: str, n_tabs: int, nice: int, expected: dict[str, Expected]
) -> dict[str, list[float]]:
    async with async_playwright() as playwright:
        launch = partial(playwright.chromium.launch, executable_path=system_browser())
        students = await launch()
        tabs = [await tab(students, f"{address}/{_LIVE}", ".verdict") for _ in range(n_tabs)]
        await give_way(students, nice)
        browser = await launch()
        browse = browsing(await tab(browser, f"{address}/curves", ".js-plotly-plot .point"))
        rate = rating(await tab(browser, f"{address}/try", ".rating .phrase"))
        for action in (browse, browse, browse, rate):  # fills the caches
            await action()
        times: dict[str, list[float]] = {"answered": [], "whole page": [], "refused": []}
        await meanwhile(asyncio.sleep(15), {"browsing alone": browse, "rating alone": rate}, times)

        async def one(page: Page, text: str) -> None:
            for name, seconds in (await ask(page, expected[text])).items():
                times[name].append(seconds)

        texts = list(expected)
        for first in range(0, len(texts), n_tabs):
            asked = list(zip(tabs, texts[first:], strict=False))
            for page, text in asked:
                if await page.get_by_text(_BUSY).count():
                    await page.goto(f"{address}/{_LIVE}")
                await page.get_by_label("Your definition").fill(text)
            everyone = asyncio.gather(*(one(page, text) for page, text in asked))
            await meanwhile(
                everyone, {"browsing meanwhile": browse, "rating meanwhile": rate}, times
            )
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"tabs": 20, "rounds": 3, "words": 8, "memory-gb": 4, "nice": 19}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    chosen = parser.parse_args()
    expected = definitions(chosen.tabs * chosen.rounds, chosen.words)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(CAP_PUBLIC="1", CAP_DATABASE_URL=f"sqlite:///{scratch}/ratings.sqlite")
        with serving() as (address, pid):
            server = psutil.Process(pid)
            if sys.platform == "linux":
                server.rlimit(psutil.RLIMIT_DATA, (chosen.memory_gb * 10**9,) * 2)
            times = asyncio.run(run(address, chosen.tabs, chosen.nice, expected))
            memory = server.memory_info().rss
    for name, seconds in times.items():
        if seconds:
            middle = statistics.median(seconds)
            print(
                f"{name}: median {middle:.2f} s, longest {max(seconds):.2f} s, n = {len(seconds)}"
            )
    print(f"the server holds {memory / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
