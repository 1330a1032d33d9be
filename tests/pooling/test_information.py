"""The estimators on data with a known answer, and the sweep's measures against Transformers."""

import numpy as np
import oracle
import pandas as pd
import pytest
import torch
from scipy import stats

import cap_core
from cap_core.models import language_model
from cap_core.pooling.sweep import information_rows
from cap_core.stats.partial_correlation import partial_spearman


def test_entropy_of_known_distributions():
    p = torch.tensor([[0.25] * 4, [1, 0, 0, 0], [0.5, 0.25, 0.125, 0.125]])
    assert information_rows.entropy(p.log()).tolist() == pytest.approx([2, 0, 1.75])


@pytest.mark.parametrize("noise", [0.0, 0.1, 0.5])
def test_information_gain_of_a_binary_channel(noise):
    """The target is the prompt's bit, flipped with some probability: 1 − H(noise) bits."""
    generator = torch.Generator().manual_seed(0)
    prompts = torch.randint(2, (20_000,), generator=generator)
    targets = prompts ^ (torch.rand(20_000, generator=generator) < noise)
    expected = 1 - stats.entropy([noise, 1 - noise], base=2)

    def gain(believed):
        p = torch.tensor([[1 - believed, believed], [believed, 1 - believed]])[prompts]
        own = p[range(len(p)), targets].log()
        return float(
            information_rows.information_gain(own, p[:2000].sum(0)[targets].log(), 2000).mean()
        )

    assert gain(noise) == pytest.approx(expected, abs=0.02)
    assert gain(0.3) < expected - 0.05  # a reader with the wrong beliefs gives a lower bound


@pytest.mark.parametrize("rho", [0.0, 0.5, -0.5, 0.9])
def test_redundancy_of_gaussians(rho):
    pair = stats.multivariate_normal([3, -1], [[1, rho], [rho, 1]], seed=0)
    expected = (2 * stats.norm.entropy() - pair.entropy()) / np.log(2)
    first, second = torch.tensor(pair.rvs((50, 768))).unbind(-1)
    assert float(information_rows.redundancy(first, second).mean()) == pytest.approx(
        expected, abs=0.02
    )


def test_a_partial_correlation_sees_through_a_confound():
    size, a, b = np.random.default_rng(0).normal(size=(3, 3000))
    held, x = pd.DataFrame({"size": size, "constant_one": 1.0}), pd.Series(size + a)
    assert stats.spearmanr(x, size + b).statistic > 0.4
    spurious, real = (partial_spearman(x, pd.Series(size + y), held) for y in (b, a + b))
    assert abs(spurious.value) < 0.06 < 0.6 < real.low < real.value < real.high
    r = stats.spearmanr(np.c_[x, size + a + b, size]).statistic
    by_formula = (r[0, 1] - r[0, 2] * r[1, 2]) / np.sqrt((1 - r[0, 2] ** 2) * (1 - r[1, 2] ** 2))
    assert real.value == pytest.approx(by_formula)


def test_a_sweeps_measures_match_transformers_hidden_states(
    tiny_folders, items_file, tmp_path, monkeypatch
):
    monkeypatch.setattr(language_model, "CPU_TOKENS", 200)
    folder = tiny_folders["gpt2"]
    options = {"information": True, "all_items": True, "shard_size": 20, "protocols": ["mean"]}
    options["start_token"] = "tokenizer"
    out = cap_core.sweep(folder, items=items_file, out=tmp_path / "result", **options)
    rows = cap_core.read_result(out).query("layer == 2")
    plain, tokenizer = oracle.plain_model(folder), cap_core.load_model(folder).tokenizer
    states = [
        plain(torch.tensor([tokenizer.encode(p).ids]), output_hidden_states=True).hidden_states[2][
            0
        ]
        for p in rows["prompt"]
    ]
    lens = plain.lm_head(plain.transformer.ln_f(torch.stack([s[-1] for s in states]))).softmax(-1)
    assert list(rows["entropy"]) == pytest.approx(stats.entropy(lens, base=2, axis=1), abs=1e-3)
    of_target = lens[:, list(rows["target_id"])].numpy()
    gain = np.log2(of_target.diagonal() / of_target.mean(0))
    assert list(rows["gain"]) == pytest.approx(gain, abs=1e-3)

    others = torch.cat([s[1:] for s in states]).numpy()
    for state, row in zip(states, rows.itertuples(), strict=True):
        z = (state.numpy() - others.mean(0)) / others.std(0)
        ends = np.cumsum([int(size) for size in row.span_sizes.split()])
        rhos = np.array(
            [np.corrcoef(z[i - 1], z[i])[0, 1] for i in range(2, len(z)) if i not in ends]
        )
        assert row.redundancy == pytest.approx(np.mean(-0.5 * np.log2(1 - rhos**2)), abs=1e-3)

    report = cap_core.report(out, by="information").set_index("layer")
    assert list(report.index) == [0, 1, 2, 3, 4]
    assert report["gain"][2] == pytest.approx(gain.mean(), abs=1e-3)
    assert list(cap_core.report(out, by="redundancy")["layer"]) == [0, 1, 2, 3]
