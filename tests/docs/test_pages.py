import re
from pathlib import Path

import interface
import pytest

from docs import reference

ROOT = Path(__file__).parents[2]
PAGES = {p: p.read_text(encoding="utf-8") for p in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
MANUAL = PAGES[ROOT / "docs" / "commands.md"]
COMMANDS = dict(reference.commands())


def test_the_reference_is_what_the_code_says():
    assert PAGES[reference.FILE] == reference.reference(), "run python -m docs.reference"
    assert [p.name for c in COMMANDS.values() for p in c.params if not p.help] == []


def test_the_manual_names_every_command_and_setting():
    assert [name for name in (*COMMANDS, *interface.settings()) if f"`{name}" not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_use_real_commands_and_flags(page):
    text = PAGES[page].replace("\\\n", " ")
    for line in re.findall(r"(?:-m precompute|\bcap-explorer) ([a-z][^`#&\n]*)", text):
        [name] = [name for name in COMMANDS if f"{line} ".startswith(f"{name} ")]
        flags = {flag for p in COMMANDS[name].params for flag in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", line)) <= flags, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target].lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
