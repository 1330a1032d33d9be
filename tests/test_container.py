"""What the container's two files must name. Docker itself is not run."""

import re
from pathlib import Path

from cap_core.base.settings import DEFAULT_MODEL
from cap_core.literalness.options import ReadingSettings
from cap_core.literalness.readout import readout_for

ROOT = Path(__file__).parents[1]


def test_the_image_holds_the_models_that_the_app_uses_by_default():
    fetched = re.findall(r"--model (\S+)", (ROOT / "Dockerfile").read_text("utf-8"))
    assert {DEFAULT_MODEL, readout_for(ReadingSettings()).encoder.name} <= set(fetched)


def test_compose_passes_on_the_token_for_gated_models():
    assert re.search(r"^ +HF_TOKEN:$", (ROOT / "compose.yaml").read_text("utf-8"), re.MULTILINE)
