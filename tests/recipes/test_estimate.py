import pytest
from safetensors.torch import load_file

from cap_core.models.tuning_options import TuningSettings
from cap_core.recipes import estimate


def test_bfloat16_spares_only_the_memory_of_frozen_weights(tiny_folders, items_file, monkeypatch):
    monkeypatch.setattr(estimate, "matrix_speed", lambda device, dtype: 1e9)
    folder = tiny_folders["gpt2"]
    saved = sum(weight.nbytes for weight in load_file(folder / "model.safetensors").values())

    def cost(**options):
        settings = TuningSettings(model=str(folder), items=str(items_file), **options)
        return estimate.Estimator("cpu").tuning("a", settings)

    assert cost(dtype="bfloat16") == cost()
    lora = cost(dtype="bfloat16", lora_rank=2)
    assert lora.memory_gb < cost(lora_rank=2).memory_gb
    assert lora.disk_gb == pytest.approx(saved / 1e9)
