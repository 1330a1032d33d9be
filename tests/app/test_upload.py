import pytest
from sheets import row, workbook

from app.runtime.upload import is_finished, small_table
from cap_core import CapError, sweep
from cap_core.base.tables.reading import TableFile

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
