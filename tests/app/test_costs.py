"""What the pages must not do: load models to browse, or run one to move a slider."""

import subprocess
import sys

import pages
import pytest

from app.runtime import loaders
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.models.block import Block

BROWSE = """
import sys
from streamlit.testing.v1 import AppTest
import app.shell, app.screens.curves.page
assert not {"scipy", "sqlalchemy"} & set(sys.modules)
for view in (
    *("overview", "curves", "controls", "information", "replication", "own_items"),
    *("probes", "phrase_types", "people", "try_it"),
):
    page = AppTest.from_string(f"from app.screens.{view} import page; page.show()").run(timeout=120)
    assert page.title and not page.exception, page.exception
import app.screens.tour.slides
for number in range(len(app.screens.tour.slides.SLIDES)):
    slide = f"from app.screens.tour.slides import SLIDES; SLIDES[{number}].draw()"
    assert not AppTest.from_string(slide).run(timeout=120).exception
print(sorted({"torch", "transformers", "spacy"} & set(sys.modules)))
"""


@pytest.mark.slow
def test_browsing_imports_no_model_library():
    done = subprocess.run([sys.executable, "-c", BROWSE], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_the_live_page_runs_no_model_for_what_it_has_stored_or_answered(monkeypatch):
    loaders.language_model(DEFAULT_MODEL).wait()
    loaders.PARSER.wait()
    calls, block = [], Block.heads
    monkeypatch.setattr(Block, "heads", lambda *given: calls.append(1) or block(*given))

    page = pages.run_page("live")
    page.select_slider("layer--live").set_value(9).run()
    page.selectbox("protocol--live").set_value("max").run()
    assert any("Max at layer 9" in element.proto.body for element in page.get("html"))
    assert not calls
    page.text_area("prompt--live").set_value("A female parent").run()
    assert calls
    calls.clear()
    page.run()
    assert not calls
