import re
from pathlib import Path

import typer.main

from precompute.cli import cli

ROOT = Path(__file__).parents[2]


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (name,))
        else:
            yield " ".join((*path, name)), command


def test_the_manual_names_every_command_and_no_flag_that_is_gone():
    found = dict(commands(typer.main.get_command(cli)))
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in found if f"`{name}" not in manual] == []
    flags = {
        flag for c in found.values() for p in c.params for flag in (*p.opts, *p.secondary_opts)
    }
    assert set(re.findall(r"--[a-z][a-z-]+", manual)) - flags == {"--help"}


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
