import ast
import re

import interface
import pytest
from manual import BLOCK, PAGES, ROOT

from docs import reference

COMMANDS = dict(reference.commands())
SOURCES = ("app", "benchmarks", "cap_core", "precompute")
MANUAL = "".join(PAGES[name] for name in PAGES if re.match("docs/(?!reference)", name))


def links(name):
    """Each link's file, from the root, and its anchor."""
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", PAGES[name])):
        target = ((ROOT / name).parent / file).resolve() if file else ROOT / name
        yield target.relative_to(ROOT).as_posix(), anchor


def anchors(name):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", PAGES[name]).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_reference_is_what_the_code_says():
    assert PAGES["docs/reference.md"] == reference.reference(), "run python -m docs.reference"
    assert [p.name for c in COMMANDS.values() for p in c.params if not p.help] == []


def test_the_manual_names_every_command_and_setting():
    assert [name for name in COMMANDS if not re.search(f"(`|cap-explorer ){name}", MANUAL)] == []
    assert [name for name in interface.settings() if name not in PAGES["docs/settings.md"]] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {file for file, _ in links("README.md")} == {"README.md"}


@pytest.mark.parametrize("name", PAGES)
def test_examples_use_real_commands_and_flags(name):
    text = PAGES[name].replace("\\\n", " ")
    for line in re.findall(r"(?:-m precompute|\bcap-explorer) ([a-z][^`#&|\n]*)", text):
        [command] = [c for c in COMMANDS if f"{line} ".startswith(f"{c} ")]
        flags = {flag for p in COMMANDS[command].params for flag in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", line)) <= {*flags, "--help"}, line
    for language, code in BLOCK.findall(PAGES[name]):
        if language == "python":
            ast.parse(code)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    assert [
        (file, anchor)
        for file, anchor in links(name)
        if not (ROOT / file).exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_the_pages_that_code_and_messages_name_exist():
    patterns = ("*", ".ci/*", "docs/*", "assets/*", *(f"{top}/**/*.py" for top in SOURCES))
    files = (file for pattern in patterns for file in ROOT.glob(pattern) if file.is_file())
    named = [
        (file.name, page, anchor)
        for file in files
        for page, anchor in re.findall(
            r"\b(docs/[\w/-]+\.md)#?([\w-]*)", file.read_text(encoding="utf-8", errors="ignore")
        )
    ]
    assert "run.py" in [name for name, _, _ in named]
    assert [
        (name, page, anchor)
        for name, page, anchor in named
        if page not in PAGES or (anchor and anchor not in anchors(page))
    ] == []
