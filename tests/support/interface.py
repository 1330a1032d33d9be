"""What programs and links may rely on, read from the code. Run this file to print it as JSON."""

import dataclasses
import inspect
import json
import re
import sys
from pathlib import Path

import pages

import cap_core
from cap_core.composition.options import ProbeSettings
from cap_core.pooling.one_prompt.result import CapResult, Prediction
from cap_core.pooling.sweep.options import SweepSettings
from docs.reference import commands

ROOT = Path(__file__).parents[2]


def command_line():
    """By command, each flag's default. An argument goes by its position."""
    found = {}
    for name, command in commands():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        found[name] = {
            flag: "required" if p.required else repr(p.default)
            for p in command.params
            for flag in ([str(arguments.index(p))] if p in arguments else p.opts + p.secondary_opts)
        }
    return found


def library():
    """By function, each parameter's default, and its position if it may be given by one."""
    functions = {name: getattr(cap_core, name) for name in cap_core.__all__}
    found = {
        name: {
            (p.name if p.kind is p.KEYWORD_ONLY else f"{position}: {p.name}"): (
                "required" if p.default is p.empty else repr(p.default)
            )
            for position, p in enumerate(inspect.signature(function).parameters.values())
        }
        for name, function in functions.items()
        if inspect.isfunction(function)
    }
    for name, kind in (("sweep", SweepSettings), ("probe", ProbeSettings)):
        del found[name][next(key for key in found[name] if key.endswith(": settings"))]
        found[name] |= {k: repr(f.default) for k, f in kind.model_fields.items() if k != "model"}
    return found


def settings():
    sources = (f for top in ("app", "cap_core", "precompute") for f in (ROOT / top).rglob("*.py"))
    text = "".join(file.read_text(encoding="utf-8") for file in sources)
    return sorted(set(re.findall(r'"(CAP_[A-Z_]+)"', text)))


def page_links():
    """By page, the parameters of its address. Live shows some only for one kind of prompt."""
    found = {path: pages.link_state(pages.run_page(path, point="true")) for path in pages.PATHS}
    found["live"] |= pages.link_state(pages.run_page("live", kind="idm"))
    return found


def interface():
    return {
        "names": sorted(cap_core.__all__),
        "attributes": [
            f"{kind.__name__}.{field.name}"
            for kind in (CapResult, Prediction)
            for field in dataclasses.fields(kind)
        ],
        "settings": settings(),
        "pages": page_links(),
        "library": library(),
        "commands": command_line(),
    }


if __name__ == "__main__":
    json.dump(interface(), sys.stdout, indent=1)
