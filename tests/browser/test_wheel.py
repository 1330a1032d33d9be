"""The wheel, installed in an environment of its own and run offline, outside the checkout."""

import ast
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from served import CHART, app_server

import cap_core

ROOT = Path(__file__).parents[2]
PACKAGES = {"app": "cap_app", "precompute": "cap_precompute", "cap_core": "cap_core"}
OFFLINE = """
import sys

def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in ("127.0.0.1", "localhost"):
            with open({log!r}, "a") as log:
                print(host, file=log)
            raise OSError("offline")

sys.addaudithook(refuse)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, as setuptools would reuse stale files in the checkout's build folder."""
    folder = tmp_path_factory.mktemp("wheel")
    clutter = shutil.ignore_patterns(
        ".venv", ".git", ".test-data", "build", "*.egg-info", "__pycache__", ".*_cache"
    )
    shutil.copytree(ROOT, folder / "source", ignore=clutter)
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--quiet"]
    subprocess.run([*pip, "./source"], cwd=folder, check=True)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The program. Its dependencies are borrowed from this environment, which saves minutes."""
    folder = tmp_path_factory.mktemp("an environment é")
    venv.create(folder)
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    python = shutil.which("python", path=paths["scripts"])
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--quiet"]
    subprocess.run([*pip, wheel], check=True)
    packages = Path(paths["purelib"])
    (packages / "offline.py").write_text(OFFLINE.format(log=str(wheel.with_name("calls"))), "utf-8")
    (packages / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport offline\n")
    return shutil.which("cap-explorer", path=paths["scripts"])


def test_the_wheel_holds_every_file_under_our_own_names(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    info = next(name for name in names if name.endswith("METADATA")).partition("/")[0]
    assert {name.partition("/")[0] for name in names} == {*PACKAGES.values(), info}
    assert f"{info}/licenses/LICENSE" in names
    for ours, theirs in (PACKAGES | {"assets": "cap_core/assets"}).items():
        for file in (ROOT / ours).rglob("*.*"):
            if file.is_file() and file.suffix not in ("", ".pyc", ".gif"):
                assert f"{theirs}/{file.relative_to(ROOT / ours).as_posix()}" in names


def test_every_import_is_a_declared_dependency(wheel):
    archive = zipfile.ZipFile(wheel)
    info = archive.read(next(n for n in archive.namelist() if n.endswith("METADATA"))).decode()
    declared = re.findall(r'^Requires-Dist: ([\w-]+)(?!.*"dev")', info, re.MULTILINE)
    brought = {"pydantic-core", "nltk"}  # by pydantic, and by benepar
    imported = set()
    for name in (name for name in archive.namelist() if name.endswith(".py")):
        for node in ast.walk(ast.parse(archive.read(name))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    owners = metadata.packages_distributions()
    for module in imported - sys.stdlib_module_names - {"cap_core"}:
        assert {o.lower().replace("_", "-") for o in owners[module]} & {*declared, *brought}, module


def test_the_installed_app_and_sweep_work_offline(visit, wheel, installed, tmp_path, gpt2):
    def run(*arguments):
        settings = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}, "text": True}
        return subprocess.check_output([installed, *arguments], **settings)

    run(
        "sweep",
        "--task",
        "sp",
        "--level",
        "phrase",
        "--limit",
        "30",
        "--layers",
        "11",
        "--out",
        "s",
    )
    assert set(pd.read_csv(io.StringIO(run("report", "s")))["n_items"]) == {30}

    with app_server(tmp_path, program=installed, PYTHONPATH="") as address:
        page = visit("curves", at=address)
        expect(page.locator(f"{CHART} .annotation").first).to_contain_text("Definitions")
        page.get_by_role("button", name="Command").first.click()
        expect(page.get_by_test_id("stCode").first).to_contain_text("cap-explorer report gpt2-idm")
        best = cap_core.cap(gpt2, 'snowstorm is a type of "', layer=3, level="phrase").pooled[0]
        page = visit("live", at=address, kind="hp", text="snowstorm", level="phrase")
        expect(page.locator(".after .token").first).to_contain_text(best.token)
        expect(page.get_by_role("button", name="Deploy")).to_have_count(0)  # the config was found
    assert not wheel.with_name("calls").exists()
