"""Write reference.md from the commands' help and the library's docstrings.

python -m docs.reference
"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

import cap_core
from precompute.cli import cli

FILE = Path(__file__).with_suffix(".md")
_HEAD = """# Reference

Every command and library function, as `python -m docs.reference` reads them from the code.
[Getting started](start.md#what-scripts-can-rely-on) has the conventions that they share.
"""


def commands(group: Any = None, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    top: Any = group or typer.main.get_command(cli)
    for name, command in top.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def reference() -> str:
    functions = map(_function, cap_core.__all__)
    sections = (_command(*named) for named in commands())
    return "\n".join([_HEAD, "## Library\n", *functions, "## Commands\n", *sections])


def _function(name: str) -> str:
    member = getattr(cap_core, name)
    call = name
    if inspect.isfunction(member):
        given = inspect.signature(member).parameters.values()
        call += str(inspect.Signature([p.replace(annotation=p.empty) for p in given]))
    about, _, arguments = (inspect.getdoc(member) or "").replace("``", "`").partition("\n\nArgs:\n")
    entries = arguments.replace("\n        ", " ").splitlines()
    listed = "".join("- `{}`: {}\n".format(*entry.strip().split(": ", 1)) for entry in entries)
    return f"### cap_core.{name}\n\n`{call}`\n\n{about}\n" + (f"\n{listed}" if listed else "")


def _command(name: str, command: Any) -> str:
    rows = "".join(map(_row, command.params))
    table = f"\n| Argument | Default | Meaning |\n|---|---|---|\n{rows}" if rows else ""
    return f"### {name}\n\n{inspect.cleandoc(command.help)}\n{table}"


def _row(parameter: Any) -> str:
    names = [*parameter.opts, *parameter.secondary_opts]
    if parameter.param_type_name == "argument":
        names = [parameter.name.upper()]
    default = parameter.default
    shown = "" if default is None or default is False or default == "" else f"`{default}`"
    if parameter.required or default is True:
        shown = "required" if parameter.required else "on"
    return f"| `{'`, `'.join(names)}` | {shown} | {parameter.help} |\n"


if __name__ == "__main__":
    FILE.write_text(reference(), encoding="utf-8", newline="\n")
