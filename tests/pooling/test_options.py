"""An option is declared once, and everything else follows from the declaration."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cap_core import CapError
from cap_core.composition.options import ProbeSettings
from cap_core.models.tuning_options import TuningSettings
from cap_core.pooling.options import CapSettings
from cap_core.pooling.sweep.options import SweepSettings

ROOT = Path(__file__).parents[2]
ADDITIONS = [  # the file, the text before which to add, and what is added
    (
        "engine/variants.py",
        "\n\nclass SpanOptions",
        '    negated: bool = option(False, "Negate each pooled vector.")\n',
    ),
    (
        "engine/protocols.py",
        "            pooled[places] = reduced",
        "            reduced = -reduced if variant.negated else reduced\n",
    ),
    ("engine/variants.py", '}\n"""Each protocol', '    "minus": "minus the sum",\n'),
    ("engine/protocols.py", '    "max": lambda', '    "minus": lambda spans: -spans.sum(1),\n'),
]


@pytest.mark.slow
def test_a_new_variant_and_protocol_need_only_their_declaration_and_maths(tmp_path):
    """They are added to a copy of the source, on which ``extended.py`` is run."""
    for folder in ("app", "cap_core", "precompute", "assets", "tests/support"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("pyproject.toml", "tests/conftest.py", "tests/pooling/extended.py"):
        shutil.copy(ROOT / file, tmp_path / file.replace("pooling/", ""))
    shutil.copytree(ROOT / ".test-data", tmp_path / ".test-data", dirs_exist_ok=True)
    for file, place, added in ADDITIONS:
        source = tmp_path / "cap_core" / file
        before, after = source.read_text("utf-8").split(place)
        source.write_text(before + added + place + after, "utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "tests/extended.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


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
