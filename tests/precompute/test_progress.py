import pytest
import tiny

from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.run import run_sweep
from precompute.terminal import ProgressLog


def logged(capsys, updates):
    """Each update is the time, and then what a job reports."""
    now = 0
    log = ProgressLog(lambda: now)
    for time, *update in updates:
        now = time
        log(*update)
    return capsys.readouterr().err.splitlines()


def test_a_long_run_logs_its_estimate_and_then_each_tenth(capsys):
    lines = logged(capsys, [(second, "Sweeping", second, 36_000) for second in range(36_001)])
    assert lines[:3] == ["Sweeping…", "Sweeping: 1%, 9:54:00 left", "Sweeping: 10%, 9:00:00 left"]
    assert lines[-1] == "Sweeping: 100%"
    assert len(lines) == 12


def test_a_stage_that_stands_still_is_logged_once(capsys):
    waiting = [(second, "Loading", 0, None) for second in range(350)]
    stuck = [(second, "Sweeping", 0, 9) for second in range(350, 700)]
    assert logged(capsys, waiting + stuck) == ["Loading…", "Sweeping…"]


def test_a_resumed_run_estimates_from_its_own_work(capsys):
    lines = logged(capsys, [(0, "Sweeping", 50, 100), (60, "Sweeping", 60, 100)])
    assert lines[-1] == "Sweeping: 60%, 0:04:00 left"


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_a_single_shard_shows_progress_before_it_is_done(tiny_folders, tmp_path):
    file, shares = tiny.write_items(tmp_path / "items.csv"), []
    model = str(tiny_folders["gpt2"])
    settings = SweepSettings(model=model, items=str(file), all_items=True, controls=True)

    def progress(what, done, total):
        if what.startswith("Sweeping"):
            shares.append(done / total)

    run_sweep(settings, tmp_path / "out", "cpu", progress)
    assert shares == sorted(shares)
    assert len({share for share in shares if 0.05 < share < 1}) >= 2
    assert shares.count(1) == 1
