"""However many visitors press the button, the server makes one export at a time."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice
from zipfile import ZipFile

from app.widgets.export_button import export_button
from cap_core import CapError
from cap_core.pooling.analysis.loaded_sweep import open_sweep
from cap_core.results.catalog import SHIPPED


def test_one_export_runs_two_wait_and_the_rest_are_refused(monkeypatch):
    presses, started, may_finish = [], [], threading.Event()

    def slow_export(folder, choices):
        started.append(choices)
        may_finish.wait(60)
        return {"methods.md": choices.by.encode()}

    monkeypatch.setattr("cap_core.figures.export.files.export_files", slow_export)
    monkeypatch.setattr(
        "streamlit.download_button", lambda _, build, *a, **k: presses.append(build)
    )
    for visitor in range(6):
        export_button(open_sweep(SHIPPED / "gpt2-sp").entry, by=f"column {visitor}")
    assert not started

    with ThreadPoolExecutor(6) as threads:
        requests = [threads.submit(press) for press in presses]
        refused = list(islice(as_completed(requests, 60), 3))
        assert len(started) <= 1
        may_finish.set()
    assert all(isinstance(request.exception(), CapError) for request in refused)
    served = [request.result() for request in requests if request not in refused]
    assert [ZipFile(io.BytesIO(data)).namelist() for data in served] == 3 * [
        ["methods.md", "why-no-figure.txt"]
    ]
    assert not any(choices.with_text for choices in started)
