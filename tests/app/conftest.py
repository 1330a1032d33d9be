import io

import pandas as pd
import pytest

from app.widgets import downloads


@pytest.fixture
def saved(monkeypatch):
    """Reads the file that a download button of the last page would give."""
    builds = {}
    monkeypatch.setattr(
        downloads, "file_button", lambda _, build, file, kind: builds.update({file: build})
    )
    return lambda file: pd.read_csv(io.BytesIO(builds[file]()))
