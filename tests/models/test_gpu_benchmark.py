"""The benchmark for a GPU, run on the CPU with small models."""

import re
import socket

import pytest
import torch
from transformers import LlamaConfig

from benchmarks import gpu, random_models
from cap_core.engine import protocols

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def no_network_and_no_downloads(monkeypatch, tmp_path):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))


def test_it_checks_both_engines_and_goes_on_after_models_that_do_not_fit(monkeypatch, capsys):
    shapes, build = random_models.SHAPES, random_models.random_module
    monkeypatch.setitem(shapes, "huge", LlamaConfig(hidden_size=2**17, num_hidden_layers=2))
    monkeypatch.setitem(shapes, "crowded", shapes["small-gpt2"])

    def crowded(shape, device, *dtype):
        if (shape, device) == ("crowded", CPU):
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return build(shape, device, *dtype)

    monkeypatch.setattr(random_models, "random_module", crowded)
    monkeypatch.setattr("cap_core.models.sizes.total_memory", lambda device: 24e9)
    monkeypatch.setattr(gpu, "matrix_speed", lambda device, dtype: 1e9)
    monkeypatch.setattr(gpu, "SITES", ("residual", "attention-pattern"))
    flags = "--device cpu --models huge,crowded,small-llama --dtypes float32 --seconds 0.5"
    monkeypatch.setattr("sys.argv", ["gpu", *flags.split()])
    gpu.main()

    checks, huge, crowded, small = re.split(r"\S+ in float32\n", capsys.readouterr().out)
    assert len(re.findall("(packed|native): agrees with the CPU", checks)) == 4
    assert "Skipped. huge has" in huge and "Skipped. It does not fit" in crowded
    n_items, n_runs = map(int, re.findall(r"(\d+) (?:items|pooled runs)", small))
    assert n_runs == n_items * 4 * 3  # layers and protocols
    assert len(re.findall(r"(packed|native): .* times as fast .* 100.0% the same", small)) == 2


@pytest.mark.parametrize("fault", ["pooling", "TF32"])
def test_its_check_can_fail(monkeypatch, capsys, fault):
    if fault == "pooling":
        monkeypatch.setitem(protocols._REDUCTIONS, "mean", lambda spans: spans[:, 0])
    else:
        copied = gpu.copy.deepcopy

        def with_ten_bits(module):
            return copied(module).half().float()  # float16 has as many as TF32

        monkeypatch.setattr(gpu, "copy", type("copy", (), {"deepcopy": with_ten_bits}))
    monkeypatch.setattr(gpu, "SITES", ())
    assert not gpu.check("small-gpt2", CPU)
    assert len(re.findall("(packed|native): FAILED", capsys.readouterr().out)) == 2


def test_its_models_have_the_published_numbers_of_weights():
    assert random_models.size("gpt2-large").n_weights == 774_030_080
    assert random_models.size("llama-3-8b").n_weights == 8_030_261_248
