import json
import os
import shutil
import subprocess
import sys
from hashlib import sha1

import pytest
import tiny
import torch
from loopback import free_port, serve
from safetensors.torch import load_file, save_file

from cap_core import CapError, load_model
from cap_core.engine.engines import final_states
from cap_core.engine.runs import Prompt
from cap_core.models.hardware import choose_device


@pytest.fixture
def folder(tiny_folders, tmp_path):
    return shutil.copytree(tiny_folders["llama"], tmp_path / "model")


def test_a_bfloat16_checkpoint_runs_in_float32_unless_asked(tmp_path):
    tiny.save("llama", tmp_path, torch.bfloat16)
    for options, dtype in (({}, torch.float32), ({"dtype": "bfloat16"}, torch.bfloat16)):
        model = load_model(tmp_path, device="cpu", **options)
        state = final_states(model, [Prompt((3, 4))], [])
        logits = model.logits(state)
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


FETCH = """
import sys
from cap_core import CapError
from cap_core.models.loading import load_named
for name in sys.argv[1:]:
    seen = []
    try:
        model = load_named(name, "cpu", "float32", lambda *update: seen.append(update))
        print(model.info.revision, seen[-2:-1])
    except CapError as error:
        print(error)
"""


def fetch_from(hub, cache, *names, **environment):
    """In a process of its own, because the hub's client reads its settings once, on import."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub, "HF_HOME": str(cache), "HF_HUB_DISABLE_XET": "1"}
    command = [sys.executable, "-c", FETCH, *names]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_downloads_from_a_hub(folder, tmp_path):
    commit, requested = "a" * 40, []
    files = {file.name: file.read_bytes() for file in folder.iterdir()}

    huge = {"model_type": "llama", "hidden_size": 131072, "intermediate_size": 524288}
    configs = {"other": b'{"model_type": "bart"}', "huge": json.dumps(huge).encode()}

    def hub(path):
        requested.append(path)
        if "/unknown" in path:
            return 404, {}, b""
        if path.startswith("/api/"):
            listing = {"id": "org/x", "sha": commit, "siblings": [{"rfilename": f} for f in files]}
            return 200, {}, json.dumps(listing).encode()
        if "/gated/" in path:
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        body = configs.get(path.split("/")[2]) or files[path.rsplit("/", 1)[1]]
        return 200, {"X-Repo-Commit": commit, "ETag": sha1(body).hexdigest()}, body

    with serve(hub) as address:
        names = [f"org/{name}" for name in ("good", "unknown", "other", "gated", "huge")]
        good, unknown, other, gated, too_large = fetch_from(address, tmp_path, *names)
    size = len(files["model.safetensors"])
    assert good == f"{commit} [('Downloading org/good', {size}, {size})]"
    assert "Unknown model 'org/unknown'" in unknown
    assert "only T5 is read" in other
    assert "is gated. Accept its terms" in gated
    assert "8804.5 billion weights" in too_large
    assert "--dtype bfloat16" in too_large
    assert all("/good/" in path for path in requested if "safetensors" in path)
    fetched = {path.rsplit("/", 1)[1] for path in requested}
    assert {"chat_template.jinja", "generation_config.json"} <= fetched

    down = f"http://127.0.0.1:{free_port()}"
    cached, missing = fetch_from(down, tmp_path, "org/good", "org/new")
    assert cached == f"{commit} []"
    assert "could not be downloaded" in missing


def test_downloads_can_be_forbidden(monkeypatch):
    monkeypatch.setenv("CAP_DATA_SOURCE", "disk")
    with pytest.raises(CapError, match="forbids downloads"):
        load_model("org/new")
