import os
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Error, expect, sync_playwright
from served import app_server, launch_chromium, settle

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        try:
            yield launch_chromium(playwright)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("no Chromium: install it, or set CAP_CHROMIUM to its path")


@pytest.fixture(scope="package")
def server(tmp_path_factory, gpt2):
    with app_server(tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def visit(browser, server):
    """Open a page in a new tab. No tab may show an exception or call another host."""
    pages, problems = [], []

    def open_page(path="", *, at=server, headers=None, width=1400, wait=True, **query):
        context = browser.new_context(
            viewport={"width": width, "height": 1000},
            ignore_https_errors=True,
            reduced_motion="reduce",  # drawing animations takes a tenth of the time
        )
        context.set_default_timeout(PATIENCE_MS)
        context.set_extra_http_headers(headers or {})
        page = context.new_page()
        page.on("pageerror", problems.append)
        local = (at, "data:", "blob:")
        page.on("request", lambda r: r.url.startswith(local) or problems.append(r.url))
        page.goto(f"{at}/{path}?{urlencode(query, doseq=True)}")
        if wait:
            settle(page)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        problems += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert not problems
