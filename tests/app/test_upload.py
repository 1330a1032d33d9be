import os
import threading

import pages
import pytest
from sheets import row, workbook

import cap_core
from app.runtime import upload_folders, upload_sweeps
from app.runtime.model_queue import QUEUE
from app.runtime.upload_folders import Workspace
from app.runtime.upload_sweeps import VISITORS, is_finished, small_table
from app.screens.own_items import uploaded_table
from cap_core import CapError, sweep
from cap_core.base.settings import ASSETS
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.reports.kinds import open_result
from cap_core.tables.reading import TableFile

HEADER = b"prompt,target\n"


def test_the_largest_upload_is_taken():
    items, _ = small_table(TableFile("a.csv", HEADER + (b"a" * 100 + b",b\n") * 500))
    assert len(items) == 500


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.csv", lambda: HEADER + b"a,b\n" * 499_000, "takes 500 items"),
        ("a.csv", lambda: HEADER + (b"a" * 101 + b",b\n") * 500, "50,000 characters"),
        ("a.csv", lambda: b"a" * 2_000_001, "up to 2 MB"),
        ("a.xlsx", lambda: workbook(row("prompt", "target") + "<c/>" * 2_100_000), "over 8 MB"),
    ],
)
def test_an_upload_past_a_limit_is_refused(name, make, message):
    with pytest.raises(CapError, match=message):
        small_table(TableFile(name, make()))


def test_a_damaged_result_can_be_run_again(tiny_folders, items_file, tmp_path):
    out = tmp_path / "result"
    assert not is_finished(out)
    sweep(tiny_folders["gpt2"], items=items_file, layers=[0], out=out)
    assert is_finished(out)
    next(out.glob("items/*.parquet")).write_bytes(b"cut short")
    assert not is_finished(out)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (b"a,b\n" * 51, "takes 50 items"),
        ((b"a" * 100 + b",b\n") * 41, "4,000 characters"),
        (b"a,b\n" + b"a" * 301 + b",b\n", "Item 2 has 301 characters"),
        (b"a" * 100_000, "up to 100 kB"),
    ],
    ids=range(4),
)
def test_a_visitor_has_lower_limits(rows, message):
    with pytest.raises(CapError, match=message):
        small_table(TableFile("a.csv", HEADER + rows), VISITORS)


def test_a_template_counts_towards_a_visitors_limits():
    assert not pages.errors(pages.run_page("items", table="example"))
    page = pages.run_page("items", table="example", template="{} " + "and so on " * 20)
    assert "4,000 characters" in pages.text(page)


@pytest.fixture
def visitor(tiny_folders, items_file, tmp_path, monkeypatch):
    """Starts the sweep of a table for the visitor with a secret."""
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "home"))
    settings = SweepSettings(model=str(tiny_folders["gpt2"]), items="mine.csv", layers=(0,))
    file = TableFile("mine.csv", items_file.read_bytes())

    def start(secret):
        workspace = Workspace.of_visitor(secret)
        upload_sweeps.start(
            workspace, file, settings, upload_sweeps.destination(workspace, file, settings)
        )
        return upload_sweeps.latest(workspace).job

    return start


def test_a_visitors_table_and_sweep_are_theirs_alone(visitor, monkeypatch):
    out = visitor("a" * 32).wait()
    link = {"table": next(out.parents[1].glob("tables/*")).name, "sweep": f"my/{out.name}"}
    monkeypatch.setattr(uploaded_table.secrets, "token_hex", lambda _: "a" * 32)
    own = pages.run_page("items", **link)
    assert own.selectbox(pages.key(own, "table")).options == ["mine.csv"]
    assert pages.chosen(own, "sweep") == link["sweep"]
    monkeypatch.setattr(uploaded_table.secrets, "token_hex", lambda _: "b" * 32)
    other = pages.run_link("items", **link)
    assert pages.text(other).count("is not here") == 2
    assert "mine.csv" not in pages.text(other)
    assert not other.selectbox
    assert "mine.csv" not in str(pages.link_state(pages.run_page("controls")))


def test_visitors_sweeps_wait_for_live_and_for_each_other_in_a_short_line(visitor, monkeypatch):
    monkeypatch.setattr(upload_sweeps, "MOST_IN_LINE", 2)
    answered, reached = threading.Event(), threading.Event()
    give_way = QUEUE.give_way
    monkeypatch.setattr(QUEUE, "give_way", lambda: reached.set() or give_way())
    with QUEUE.place(answered, answered.wait):
        first = visitor("first")
        reached.wait()
        second = visitor("second")
        with pytest.raises(CapError, match="2 sweeps are already waiting"):
            visitor("third")
        second.cancel()
        with pytest.raises(CapError, match="Stopped"):
            second.wait()
        assert first.running
        answered.set()
    assert is_finished(first.wait())


def test_a_visitors_sweep_that_takes_too_long_is_stopped(visitor, monkeypatch):
    monkeypatch.setattr(upload_sweeps, "VISITORS", VISITORS._replace(seconds=0))
    with pytest.raises(CapError, match="stops after 0 seconds"):
        visitor("slow").wait()


def test_only_recent_tables_and_workspaces_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    old, new = Workspace.of_visitor("old"), Workspace.of_visitor("new")
    ids = []
    for number in range(upload_folders.KEPT_EACH + 1):
        ids.append((folder := old.keep(TableFile("../a.csv", bytes(number))).parent).name)
        os.utime(folder, (number, number))
    assert [bool(old.table(each)) for each in ids] == [False] + [True] * upload_folders.KEPT_EACH
    os.utime(old.folder, (0, 0))
    new.keep(TableFile("b.csv", b"b"))
    assert list(tmp_path.glob("visitors/*")) == [new.folder]


def test_the_example_sweep_is_of_the_example_table(gpt2):
    rows = cap_core.read_result(ASSETS / "example-sweep")
    items, _ = small_table(uploaded_table.example(), VISITORS)
    assert set(rows["prompt"]) == {item.prompt for item in items}
    stored = rows.query("layer == 3 and protocol == 'mean'").iloc[0]
    item = items[int(stored["item"]) - 1]
    words = item.prompt[slice(*item.spans[0])]
    today = cap_core.cap(gpt2, item.prompt, layer=3, spans=[words], answer=f" {item.target}")
    assert today.answer.pooled_log_probability == pytest.approx(stored["log_probability"], abs=1e-3)


@pytest.fixture
def owner(tiny_folders, tmp_path, monkeypatch):
    """The owner's workspace in an empty home, with a tiny model listed."""
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CAP_MODELS", str(tiny_folders["gpt2"]))
    monkeypatch.setattr(uploaded_table, "is_owner", lambda: True)
    return Workspace.of_owner()


def keep(workspace, text, name="mine.csv"):
    return workspace.keep(TableFile(name, text.encode())).parent.name


def swept(page, workspace):
    """Press the button, and wait for the sweep. The page's own reruns would wait for a browser."""
    next(button for button in page.button if button.label == "Run the sweep").click().run()
    out = upload_sweeps.latest(workspace).job.wait()
    page.run()
    return open_result(out).manifest


def test_the_owner_loses_no_table_and_a_new_visit_opens_on_their_sweep(owner):
    first = keep(owner, "prompt,target\ndog is a,cat\n")
    swept(pages.run_page("items", table=first, controls="false"), owner)
    ids = [first, *(keep(owner, f"prompt,target\nfish {n} is a,cat\n") for n in range(6))]
    upload_sweeps._latest.clear()

    page = pages.run_page("items")
    assert "of 1 items right" in pages.text(page)
    assert "A picked example" not in pages.text(page)
    assert sorted(pages.link_state(page)["table"]) == sorted(ids)
    assert len(set(page.selectbox(pages.key(page, "table")).options)) == 7
    assert "dog is a cat" in pages.text(pages.run_page("items", table=first))


def test_deleting_a_table_leaves_the_others_and_its_sweep(owner):
    gone, kept = (keep(owner, f"prompt,target\n{word} is a,cat\n") for word in ("dog", "fish"))
    page = pages.run_page("items", table=gone, controls="false")
    swept(page, owner)
    next(button for button in page.button if button.label == "Delete the table").click().run()
    assert list(owner.table_names()) == [kept]
    assert "not here" not in pages.text(page)
    assert "of 1 items right" in pages.text(page)


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_a_tables_spans_and_long_targets_are_swept_after_a_start_token(owner, gpt2, monkeypatch):
    monkeypatch.delenv("CAP_MODELS")
    table = keep(
        owner,
        "prompt,target,spans\n"
        "Barack Obama was the president of the,United States,Barack Obama\n"
        "The Golden Gate Bridge is in San,Francisco,Bridge\n",
    )
    page = pages.run_page("items", table=table, controls="false")
    manifest = swept(page, owner)
    assert (manifest.settings.levels, manifest.settings.start_token) == (("given",), "on")
    said = pages.text(page)
    assert "gpt2 gets 2 of 2 items right. Those with nothing to pool (1) are counted apart." in said
    assert "A start token went before every prompt" in said
    assert "n = 1 right answer" in page.get("plotly_chart")[0].proto.spec


@pytest.mark.parametrize("column", ["span", "idiom"])
@pytest.mark.parametrize("is_spans", [True, False])
def test_a_column_that_may_hold_spans_is_asked_about(owner, column, is_spans):
    table = keep(owner, f"prompt,target,{column}\nA red herring is a,clue,red herring\n")
    page = pages.run_page("items", table=table)
    assert "Run the sweep" not in [button.label for button in page.button]
    assert "--columns" not in pages.text(page)
    asking = [box for box in page.selectbox if box.proto.placeholder.startswith("Choose")]
    [question] = [box for box in asking if box.value is None]
    question.select_index(0 if is_spans else 1).run()
    assert pages.chosen(page, "level") == ("given" if is_spans else "word")
