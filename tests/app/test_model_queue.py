import threading
from contextlib import ExitStack

import pages
import pytest

from app.runtime import loaders, model_queue
from app.runtime.model_queue import QUEUE, Batched, ModelQueue, QueueFullError, Stepwise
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


def test_waiting_questions_of_one_group_run_together_and_fail_alone(gate):
    queue, batches = ModelQueue(), []

    def run(numbers):
        batches.append(numbers)
        return [12 // number for number in numbers]

    asked = [("a", 1, 9), ("b", 2, 9), ("a", 3, 9), ("b", 0, 9), ("a", 4, 9), ("a", 6, 999)]
    with ExitStack() as stack:
        stack.enter_context(queue.place("busy", gate.wait))
        answers = {q[1]: stack.enter_context(queue.place(q, Batched(*q, run))) for q in asked}
        gate.set()
        assert isinstance(answers.pop(0).exception(), ZeroDivisionError)
        assert [answer.result() for answer in answers.values()] == [12, 6, 4, 3, 2]
    assert batches == [[1, 3, 4], [2, 0], [2], [0], [6]]


def test_long_work_gives_way_to_a_first_answer_and_is_resumed_after_a_rerun(gate):
    queue, ran, begun = ModelQueue(), [], threading.Event()

    def steps():
        begun.set()
        gate.wait()
        for step in range(3):
            ran.append(step)
            yield step / 3
        return "map"

    with queue.place("long", Stepwise(steps)):
        begun.wait()
    with (
        queue.place("long", Stepwise(steps)) as long,
        queue.place("first", lambda: ran.append("first")),
    ):
        gate.set()
        assert long.result() == "map"
    assert ran == [0, "first", 1, 2]


def test_abandoned_long_work_is_dropped(gate, monkeypatch):
    monkeypatch.setattr(model_queue, "_PATIENCE", -1)
    queue = ModelQueue()
    with queue.place("long", Stepwise(lambda: iter(gate.wait, None))) as first:
        pass
    with queue.place("long", Stepwise(lambda: iter(()))) as second:
        gate.set()
        assert second is not first
        assert second.result() is None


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
        page = pages.run_page("live", text="a queue of people", view="parse")
        assert "The model is busy" in pages.text(page)
        assert "Unpooled" in pages.text(pages.run_page("live"))  # a stored example
        gate.set()
        busy.result()
    assert "Unpooled" in pages.text(page.button(key="retry-answer-0").click().run())


@pytest.mark.parametrize("value", ["many", "0", "-1", "nan", "inf"])
def test_a_bad_limit_is_explained(monkeypatch, value):
    monkeypatch.setenv("CAP_QUEUE_LIMIT", value)
    with pytest.raises(CapError, match="CAP_QUEUE_LIMIT is"), ModelQueue().place("a", int):
        pass
