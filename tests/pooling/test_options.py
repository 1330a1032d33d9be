"""An option is declared once, and everything else follows from the declaration."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import cap_core
from app.widgets.variant_form import variant_state
from cap_core import CapError
from cap_core.composition.options import ProbeSettings
from cap_core.engine.variants import Variant
from cap_core.models.tuning_options import TuningSettings
from cap_core.pooling.options import CapSettings
from cap_core.pooling.sweep.options import SweepSettings
from docs.reference import commands


@pytest.mark.parametrize("name", Variant.model_fields)
def test_a_declared_variant_reaches_the_library_the_commands_the_manifest_and_the_app(name):
    option, default = Variant.options()[name], Variant.model_fields[name].default
    value = True if default is False else next(each for each in option.choices if each != default)
    flag = f"--{name.replace('_', '-')}"
    assert inspect.signature(cap_core.cap).parameters[name].default == default
    for command in ("cap", "sweep"):
        assert any(flag in each.opts for each in dict(commands())[command].params)
    usual, changed = SweepSettings(task="hp"), SweepSettings(task="hp", **{name: value})
    assert getattr(changed.method(False), name) == value
    assert flag in changed.command(None).split()
    assert len(changed.departures()) == 1
    assert len(variant_state(changed).items() - variant_state(usual).items()) == 1


def test_equal_settings_share_a_folder_and_a_command_names_what_was_changed():
    chosen = {"task": "hp", "site": "mlp-output", "pool_template": False, "start_token": "on"}
    sweep = SweepSettings(levels=["random", "word"], **chosen)
    same = SweepSettings(levels=["word", "random"], targets="single-token", **chosen)
    assert sweep.folder_name() == same.folder_name() != SweepSettings(**chosen).folder_name()
    assert sweep.departures() == ["start token", "feed-forward output", "template unpooled"]
    assert sweep.command(Path("a b")) == (
        "cap-explorer sweep --model openai-community/gpt2 --task hp --start-token on --depth 1 "
        "--seed 0 --site mlp-output --no-pool-template --level word,random "
        "--protocols max,mean,sum --dtype float32 --shard-size 512 --out 'a b'"
    )


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (CapSettings, {"layer": [1, 2]}, "layer must be one whole number"),
        (CapSettings, {"protocl": "max"}, "protocl"),
        (SweepSettings, {"task": "hp", "levels": []}, "No level was given"),
        (SweepSettings, {"task": "hp", "joint": "tab"}, "Choose from: auto, space, none.$"),
        (TuningSettings, {"task": "hp", "epochs": 0}, "epochs: give at least 1, not 0"),
        (TuningSettings, {"task": "hp", "weight_decay": "nan"}, "weight_decay: .* finite"),
        (TuningSettings, {"task": "hp", "dtype": "float16"}, "Choose from: float32, bfloat16.$"),
        (ProbeSettings, {"layers": []}, "No layer was given.* such as 0,8,12"),
    ],
)
def test_what_is_declared_is_checked(kind, values, message):
    with pytest.raises(CapError, match=message):
        kind.checked(**values)


def test_help_loads_no_model_library():
    command = [sys.executable, "-X", "importtime", "-m", "precompute", "cap", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--norm-preserving" in done.stdout
    assert imported & {"torch", "transformers", "spacy", "typer"} == {"typer"}
