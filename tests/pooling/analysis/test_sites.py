"""Curves of different sites share an axis on which equal runs coincide."""

import pytest
import tiny

import cap_core
from cap_core.base.notices import listening

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
ITEMS = [(f'the {word}_fish is a type of "', word) for word in tiny.WORDS[:4]]


@pytest.mark.parametrize(
    ("family", "site", "offset"),
    [
        ("gpt2", "mlp-output", 1),
        ("llama", "mlp-hidden", 1),
        ("gpt_neox", "attention-output", 1),  # its feed-forward network runs beside attention
        ("gpt2", "attention-output", 0.5),
    ],
)
def test_equal_runs_coincide_and_the_report_says_why(tiny_folders, tmp_path, family, site, offset):
    model = cap_core.load_model(tiny_folders[family], device="cpu")
    options = {"items": ITEMS, "protocols": ["mean"], "all_items": True}
    stream = cap_core.sweep(model, out=tmp_path / "stream", **options)
    inner = cap_core.sweep(model, site=site, out=tmp_path / "inner", **options)
    with listening() as heard:
        ours, theirs = (cap_core.report(f).query("protocol == 'mean'") for f in (inner, stream))
    assert list(ours["unpooled_blocks"]) == [layer + offset for layer in ours["layer"]]
    why = "one layer later" if offset == 1 else "halfway"
    assert sum(why in told.text for told in heard) == 1

    met = ours.merge(theirs, on="unpooled_blocks")
    assert len(met) == (model.info.n_layers - 1 if offset == 1 else 0)
    assert list(met["mean_kl_x"]) == pytest.approx(list(met["mean_kl_y"]), rel=1e-3)
    assert list(ours["mean_kl"]) != pytest.approx(list(theirs["mean_kl"]), rel=1e-3)

    if offset == 1:
        paired = cap_core.controls(stream, against=inner).query("layer > 0")
        changes = paired.groupby("layer")["log_probability_change"]
        assert list(changes.size()) == [2] * (model.info.n_layers - 1)
        assert list(changes.first()) == pytest.approx(list(changes.last()), abs=1e-3)
