import threading
from contextlib import ExitStack

import pages
import pytest

from app.runtime import loaders
from app.runtime.model_queue import QUEUE, ModelQueue, QueueFullError
from cap_core import CapError
from cap_core.base.settings import DEFAULT_MODEL


@pytest.fixture
def gate():
    """Work that waits on this keeps the model busy."""
    event = threading.Event()
    yield event
    event.set()


def test_requests_run_in_order_and_equal_ones_once(gate):
    queue, ran = ModelQueue(), []

    def work(name):
        return lambda: gate.wait() and (ran.append(name) or name.upper())

    with ExitStack() as stack:
        answers = [stack.enter_context(queue.place(name, work(name))) for name in "abca"]
        assert [queue.ahead_of(answer) for answer in answers] == [0, 1, 2, 0]
        gate.set()
        assert [answer.result() for answer in answers] == list("ABCA")
    with queue.place("b", work("again")) as kept:
        assert kept.result() == "B"
    assert ran == list("abc")


def test_a_full_queue_refuses_until_someone_leaves(gate, monkeypatch):
    monkeypatch.setenv("CAP_QUEUE_LIMIT", "2")
    queue, ran = ModelQueue(), []
    with queue.place("running", gate.wait):
        with queue.place("left", lambda: ran.append("left")):
            with pytest.raises(QueueFullError, match="holds 2 requests"), queue.place("c", int):
                pass
            with queue.place("left", int) as shared:  # an equal request takes no place
                pass
            assert not shared.cancelled()
        with queue.place("next", lambda: ran.append("next")) as answer:
            gate.set()
            answer.result()
    assert ran == ["next"]


def test_a_failure_is_not_kept():
    queue = ModelQueue()
    with pytest.raises(ZeroDivisionError), queue.place("a", lambda: 1 / 0) as answer:
        answer.result()
    with queue.place("a", lambda: 1) as answer:
        assert answer.result() == 1


def test_the_live_page_says_when_the_queue_is_full(gate, monkeypatch):
    loaders.language_model(DEFAULT_MODEL).wait()
    loaders.PARSER.wait()
    monkeypatch.setenv("CAP_QUEUE_LIMIT", "1")
    with QUEUE.place(gate, gate.wait) as busy:
        page = pages.run_page("live", text="a queue of people")
        assert "The model is busy" in pages.text(page)
        assert pages.run_page("live").get("plotly_chart")  # a stored example
        gate.set()
        busy.result()
    assert page.button(key="retry-queue").click().run().get("plotly_chart")


@pytest.mark.parametrize("value", ["many", "0", "-1", "nan", "inf"])
def test_a_bad_limit_is_explained(monkeypatch, value):
    monkeypatch.setenv("CAP_QUEUE_LIMIT", value)
    with pytest.raises(CapError, match="CAP_QUEUE_LIMIT is"), ModelQueue().place("a", int):
        pass
