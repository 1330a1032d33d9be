"""What the Dockerfile must fetch. Docker itself is not run."""

import re
from pathlib import Path

from cap_core.base.settings import DEFAULT_MODEL
from cap_core.literalness.options import ReadingSettings
from cap_core.literalness.readout import readout_for

ROOT = Path(__file__).parents[1]


def test_the_image_holds_the_models_that_the_app_uses_by_default():
    fetched = re.findall(r"--model (\S+)", (ROOT / "Dockerfile").read_text("utf-8"))
    assert {DEFAULT_MODEL, readout_for(ReadingSettings()).encoder.name} <= set(fetched)
