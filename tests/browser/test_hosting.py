"""What a visitor may not do, on every page, directly and behind nginx."""

import json
import os
import re
import shutil
from pathlib import Path

import pages
import proxy
import pytest
from playwright.sync_api import expect
from served import CHART, app_server, settle, upload

from app.widgets.links import link
from cap_core.results.folder import MANIFEST

RELEASE = Path(__file__).parents[1] / "released" / "0.1.0" / "home"
OWNERS_ONLY = re.compile("Fetch|Download it|Run the sweep|Score them|Try again")
OWNERS_RESULTS = re.compile(r"(?<!example-)items\.csv|trees\.mrg|result hypernyms")
OWN_PROBES = "my/own-trees"


@pytest.fixture(scope="module")
def host(tmp_path_factory, tiny_folders):
    """A server with nothing downloaded, results that name its paths, and one that is damaged."""
    if not proxy.NGINX and not os.environ.get("CI"):
        pytest.skip("no nginx: install it")
    folder = tmp_path_factory.mktemp("private-folder")
    home = shutil.copytree(RELEASE, folder / "home")
    for name, file in (("own-items", "items.csv"), ("own-trees", "trees.mrg")):
        manifest = home / "results" / name / MANIFEST
        moved = json.dumps(str(folder / file))[1:-1]
        manifest.write_text(manifest.read_text("utf-8").replace(file, moved), "utf-8")
    (home / "results" / "hypernyms" / MANIFEST).write_text("{")
    empty = {name: folder / name for name in ("HOME", "HF_HOME", "NLTK_DATA", "CAP_CHIP_DIR")}
    settings = {"CAP_HOME": home, "CAP_DATA_SOURCE": "disk", "CAP_ADMIN_PASSWORD": "secret"}
    with app_server(folder, **empty, **settings) as address:
        yield address, folder, tiny_folders["llama"]


def asking_for_too_much(model):
    return {
        "live": {"model": model},
        "curves": {
            "tasks": ["items.csv", "idm"],
            "curve": "gpt2-idm.word.average",
        },
        "controls": {"task": "items.csv"},
        "replication": {"mine": "true"},
        "items": {"model": model},
        "probes": {"models": OWN_PROBES},
        "sentence": {"model": OWN_PROBES},
        "people": {"model": OWN_PROBES, "data": "study/simulated"},
    }


def shown(page):
    """With the first chart's command unfolded."""
    if page.locator(CHART).count():
        page.get_by_role("button", name="Command").first.click()
        expect(page.get_by_test_id("stCode").first).to_be_visible()
    return page.locator("body").text_content()


def test_the_owner_is_offered_what_a_visitor_is_not(visit, host):
    address, folder, model = host
    text = shown(visit("curves", at=address, **asking_for_too_much(model)["curves"]))
    assert f"--items {folder}" in text
    assert OWNERS_ONLY.search(text)


@pytest.mark.parametrize("way", ["nginx", pytest.param("forwarded", marks=pytest.mark.slow)])
def test_a_visitor_is_restricted_on_every_page(visit, host, tmp_path, way):
    address, folder, model = host
    with proxy.nginx(tmp_path, address) as proxied:
        direct = {"at": address, "headers": {"X-Forwarded-For": "127.0.0.2"}}
        page = visit(**{"at": proxied} if way == "nginx" else direct)
        base = page.url.partition("/?")[0].rstrip("/")
        for path in pages.PATHS[1:]:
            page.goto(f"{base}/{link(path, **asking_for_too_much(model).get(path, {}))}")
            settle(page)
            text = shown(page)
            assert folder.name not in text, path
            assert model.name not in text, path
            assert "simulated" not in text, path
            assert not OWNERS_RESULTS.search(text), path
            assert ("not shared" in text) == (path in ("probes", "sentence", "people")), path
            assert not OWNERS_ONLY.search(text), path
            assert not page.get_by_test_id("stException").count(), path
            assert page.locator("input[type=file]").count() == (path == "items"), path
            assert not page.locator("label", has_text="Include my results").count()
    assert not (folder / "home" / "downloads").exists()


def test_a_proxy_that_adds_no_header_does_not_make_an_owner(visit, host, tmp_path):
    with proxy.nginx(tmp_path, host[0], without=["X-Forwarded", "Host"]) as proxied:
        expect(visit("items", at=proxied).get_by_text("Only this browser sees it")).to_be_visible()


def test_an_admin_can_upload_through_nginx(visit, host, tmp_path):
    (tmp_path / "r.csv").write_text("rater,phrase,rating\nsimulated-z,red tape,2\n")
    with proxy.nginx(tmp_path, host[0]) as proxied:
        page = visit("studies", at=proxied, job="import")
        page.get_by_label("Admin password").first.fill("secret")
        page.keyboard.press("Enter")
        upload(page, "Ratings", tmp_path / "r.csv")
        page.get_by_label("Into the study").fill("uploaded")
        expect(page.get_by_text("r.csv")).to_be_visible()
        settle(page)
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("Read 1 rating")).to_be_visible()
