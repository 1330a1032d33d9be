"""What the pages must not do: load models to browse, or run one to move a slider."""

import subprocess
import sys
import time

from streamlit.testing.v1 import AppTest

from app import loaders
from cap_core.models.block import Block
from cap_core.settings import DEFAULT_MODEL

BROWSE = """
import sys
from streamlit.testing.v1 import AppTest
import app.shell, app.views.curves
assert not {"scipy.stats", "sqlalchemy"} & set(sys.modules)
for view in (
    *("overview", "curves", "controls", "information", "replication", "own_items"),
    *("probes", "phrase_types", "people", "try_it"),
):
    page = AppTest.from_string(f"from app.views import {view}; {view}.show()").run(timeout=120)
    assert page.title and not page.exception, page.exception
print(sorted({"torch", "transformers", "spacy"} & set(sys.modules)))
"""


def finish(job):
    job.start()
    while not job.finished:
        time.sleep(0.01)
    assert job.error is None
    return job


def test_browsing_imports_no_model_library():
    done = subprocess.run([sys.executable, "-c", BROWSE], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_the_layer_slider_and_protocol_run_no_model(monkeypatch):
    finish(loaders.MODELS.job(DEFAULT_MODEL))
    finish(loaders.PARSER)
    calls, block = [], Block.heads
    monkeypatch.setattr(Block, "heads", lambda *given: calls.append(1) or block(*given))

    page = AppTest.from_string("from app.views import live; live.show()", default_timeout=120).run()
    assert not calls  # the opening example is stored
    page.text_input(key="text").set_value("a female parent").run()
    assert calls
    calls.clear()
    page.slider(key="layer").set_value(9).run()
    page.session_state["protocol"] = "max"
    page.run()
    assert any("Max at layer 9" in element.proto.body for element in page.get("html"))
    assert not calls


def test_few_models_stay_loaded(tiny_folders):
    names = [str(folder) for folder in tiny_folders.values()][:3]
    for name in names:
        finish(loaders.MODELS.job(name))
    assert [loaders.MODELS.job(name).finished for name in names] == [False, True, True]
