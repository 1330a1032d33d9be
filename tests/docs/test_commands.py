"""The docs' examples print what the docs show. tests/support/manual.py has the conventions."""

import manual
import pytest

from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import BLIMP, CHIP

WITH_EXAMPLES = [name for name, page in manual.PAGES.items() if any(manual.examples(page))]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_pages_examples_print_what_it_shows(name, home, tmp_path, monkeypatch):
    (tmp_path / "assets").symlink_to(manual.ROOT / "assets")
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "downloads").symlink_to(home / "downloads")
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.chdir(tmp_path)
    absent = [f"{each.title} is not on disk" for each in (CHIP, BLIMP) if not locate(each)]
    variables, wrong, not_run = {}, [], []
    for example in manual.examples(manual.PAGES[name]):
        printed = manual.run(example, variables)
        if any(message in printed for message in absent):
            not_run.append(example.source)
        elif not manual.agree(example.shown, printed):
            wrong.append(f"{example.source}\nshows\n{example.shown}but prints\n{printed[:3000]}")
    assert not wrong, "\n".join(wrong)
    if not_run:
        pytest.skip(f"The other examples are right. These need a download that failed: {not_run}")


@pytest.mark.parametrize(
    ("shown", "printed", "agrees"),
    [
        ("drop  0.12346\n", "drop 0.123456789\n", True),
        ("3.18%\n", "3.19%\n", True),
        ("3.18%\n", "3.21%\n", False),
        ("0.5\n", "-0.5\n", False),
        ("1.0\n", "0.95\n", False),
        ("2.5e-11\n", "2.5e-10\n", False),
        ("Scored 25364\n", "Scored 25365\n", False),
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a\n...\nd\n", "a\nb\nc\n", False),
        ("a\n", "a\nb\n", False),
        ("in .../results\n", "in /some/where/results\n", True),
        ("done\n", "Loading…\nSweeping: 50%, 0:00:03 left\ndone\n", True),
        ("", "Error: no such file\n", False),
    ],
)
def test_output_may_differ_only_in_last_digits_and_where_it_is_cut(shown, printed, agrees):
    assert manual.agree(shown, printed) == agrees
