import os
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Error, expect, sync_playwright
from served import app_server, launch_chromium, settle

from cap_core.study.storage.database import open_file
from cap_core.study.studies import delete_study, list_studies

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


class Hosted(NamedTuple):
    address: str
    home: Path
    """Its CAP_HOME, which also holds server.log."""

    def emptied(self):
        """Without the results, uploads and studies of an earlier test."""
        for name in ("results", "uploads", "visitors"):
            shutil.rmtree(self.home / name, ignore_errors=True)
        if (file := self.home / "ratings.sqlite").exists():
            database = open_file(file)
            for study in list_studies(database):
                delete_study(database, study)
        return self


@pytest.fixture(scope="package")
def _own_server(tmp_path_factory, home):
    folder = tmp_path_factory.mktemp("own")
    (folder / "downloads").symlink_to(home / "downloads")
    with app_server(folder, CAP_HOME=folder, CAP_ADMIN_PASSWORD="secret") as address:
        yield Hosted(address, folder)


@pytest.fixture(scope="package")
def _bare_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    empty = {name: folder / name for name in ("HOME", "HF_HOME", "NLTK_DATA")}
    settings = {"CAP_HOME": folder, "CAP_DATA_SOURCE": "disk", "CAP_ADMIN_PASSWORD": "sésame"}
    with app_server(folder, **empty, **settings, CAP_CHIP_DIR="") as address:
        yield Hosted(address, folder)


@pytest.fixture
def own_server(_own_server):
    """For a test that stores results or studies. It has the models and the corpora."""
    return _own_server.emptied()


@pytest.fixture
def bare_server(_bare_server):
    """The same, but with nothing downloaded, and with downloads forbidden."""
    return _bare_server.emptied()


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
