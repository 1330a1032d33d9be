import ast
import re

import interface
import pytest
from manual import BLOCK, PAGES, ROOT

from docs import reference

COMMANDS = dict(reference.commands())
GUIDES = "".join(PAGES[name] for name in PAGES if re.match("docs/(start|guides)", name))


def links(name):
    """Each link's file, from the root, and its anchor."""
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", PAGES[name])):
        target = ((ROOT / name).parent / file).resolve() if file else ROOT / name
        yield target.relative_to(ROOT).as_posix(), anchor


def test_the_reference_is_what_the_code_says():
    assert PAGES["docs/reference.md"] == reference.reference(), "run python -m docs.reference"
    assert [p.name for c in COMMANDS.values() for p in c.params if not p.help] == []


def test_the_manual_names_every_command_and_setting():
    assert [name for name in COMMANDS if f"`{name}" not in GUIDES] == []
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
    for file, anchor in links(name):
        assert (ROOT / file).exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", BLOCK.sub("", PAGES[file]).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], file


def test_the_pages_that_the_code_points_to_exist():
    sources = [f for top in ("app", "cap_core", "precompute") for f in (ROOT / top).rglob("*.py")]
    assert [
        (source.name, page)
        for source in (*sources, ROOT / "run.py", ROOT / "compose.yaml", ROOT / "requirements.txt")
        for page in re.findall(r"docs/[\w/-]+\.md", source.read_text(encoding="utf-8"))
        if page not in PAGES
    ] == []
