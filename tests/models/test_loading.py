import shutil

import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file

from cap_core import CapError, load_model
from cap_core.engine.reads import Logits, Vectors
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.models.hardware import choose_device


@pytest.fixture
def folder(tiny_folders, tmp_path):
    return shutil.copytree(tiny_folders["llama"], tmp_path / "model")


def test_a_bfloat16_checkpoint_runs_in_float32_unless_asked(tmp_path):
    tiny.save("llama", tmp_path, torch.bfloat16)
    for options, dtype in (({}, torch.float32), ({"dtype": "bfloat16"}, torch.bfloat16)):
        model = load_model(tmp_path, device="cpu", **options)
        [(state, logits)] = Engine(model).run([Run((3, 4), (), (Vectors(4, (1,)), Logits()))])
        assert (state.dtype, logits.dtype) == (dtype, torch.float32)
        assert not logits.equal(logits.bfloat16().float())  # so they were not rounded on the way


def test_missing_weights_are_not_left_random(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["lm_head.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(CapError, match="lacks weights for lm_head"):
        load_model(folder)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", '{"model_type": "vit"}', "'vit' model, which predicts no words"),
        ("config.json", '{"model_type": "x", "auto_map": {}}', "own code, which is never run"),
        ("config.json", '{"model_type": "llama", "quantization_config": {"bits": 4}}', "quantised"),
        ("config.json", None, "no readable config.json"),
        ("model.safetensors", None, "lacks the model's weights"),
        ("model.safetensors", "cut short", "model.safetensors is damaged"),
        ("tokenizer.json", None, "lacks the tokenizer"),
    ],
)
def test_a_bad_folder_is_explained(folder, file, content, message):
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(CapError, match=message):
        load_model(folder)


@pytest.mark.parametrize("name", ["./no/such/folder", "two words", "x" * 5000, "~nobody-here/x"])
def test_a_name_that_is_no_model(name):
    with pytest.raises(CapError, match="neither a folder nor a hub name"):
        load_model(name)


def test_a_decoded_token_keeps_its_space(tiny_model):
    ids = tiny_model.tokenizer.encode("a dog").ids
    assert tiny_model.tokenizer.decode(ids[-1]) == " dog"


def test_the_best_device_is_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(CapError, match="auto, cpu"):
        choose_device("cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device("auto").type == "mps"
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert choose_device("auto").type == "cuda"
