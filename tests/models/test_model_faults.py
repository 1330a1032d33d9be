"""Model files that are damaged, moved on or in another form, and memory that runs out."""

import io
import json
import os
import shutil
import subprocess
import sys
from hashlib import sha1

import oracle
import pytest
import sentencepiece
import tiny
import torch
from loopback import serve

import cap_core
from cap_core import CapError, load_model
from cap_core.models.batching import BatchLimit
from cap_core.models.encoder import load_encoder

MPS = "MPS backend out of memory (MPS allocated: 17.9 GB, max allowed: 18.1 GB)."


def test_each_file_that_is_cut_short_is_named(tiny_folders, tmp_path):
    folder = shutil.copytree(tiny_folders["gpt2"], tmp_path / "model")
    (folder / "model.safetensors").unlink()
    oracle.plain_model(tiny_folders["gpt2"]).save_pretrained(folder, max_shard_size="200KB")
    files = sorted(folder.iterdir())
    assert {"model.safetensors.index.json", "tokenizer.json"} < {file.name for file in files}
    for file in files:
        data = file.read_bytes()
        for cut in (data[: len(data) // 2], b""):
            file.write_bytes(cut)
            with pytest.raises(CapError) as raised:
                load_model(folder)
            assert str(raised.value).startswith(f"{file} is damaged")
        file.write_bytes(data)
    (folder / "model.safetensors.index.json").write_text("{}")
    with pytest.raises(CapError, match=r"index\.json is damaged"):
        load_model(folder)


def test_deberta_loads_with_a_sentencepiece_model_alone(tiny_encoders, tmp_path):
    """As v2 and v3 are published: spm.model and pytorch_model.bin."""
    source = tiny_encoders["deberta-v2"]
    shutil.copy(source / "config.json", tmp_path)
    torch.save(load_encoder(str(source))._module.state_dict(), tmp_path / "pytorch_model.bin")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(f"the {a} is a {b}" for a in tiny.WORDS for b in tiny.WORDS),
        model_writer=(trained := io.BytesIO()),
        vocab_size=26,
        **{"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "minloglevel": 2},
        **{"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
    )
    (tmp_path / "spm.model").write_bytes(trained.getvalue())
    encoder, text = load_encoder(str(tmp_path)), "the king is a fish"
    own = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue()).encode(text)
    assert encoder.tokenize([text]) == [[1, *own, 2]]
    assert encoder.states([[1, *own, 2]]).shape == (1, 5, len(own) + 2, 32)
    for file in (tmp_path / "spm.model", tmp_path / "pytorch_model.bin"):
        data = file.read_bytes()
        file.write_bytes(data[: len(data) // 2])
        with pytest.raises(CapError, match=f"{file.name} is damaged"):
            load_encoder(str(tmp_path))
        file.write_bytes(data)


def test_batches_shrink_when_mps_or_the_cpu_runs_out_of_memory():
    limit = BatchLimit(torch.device("cpu"), 1, on_cpu=1024)

    def work():
        if limit.tokens > 512:
            raise RuntimeError(MPS)
        return torch.empty(2**60 if limit.tokens > 256 else 1, dtype=torch.uint8)

    limit.retrying(work)
    assert limit.tokens == 256
    with pytest.raises(RuntimeError, match="size"):
        limit.retrying(lambda: torch.ones(2) + torch.ones(3))


@pytest.mark.parametrize("place", ["torch.nn.Module.to", "cap_core.models.block.Block.finish"])
def test_running_out_of_memory_is_one_message(tiny_folders, cli, monkeypatch, place):
    def fail(*arguments, **options):
        raise RuntimeError(MPS)

    monkeypatch.setattr(place, fail)
    status, _, err = cli("cap", "a dog", "--layer", 0, "--model", tiny_folders["gpt2"])
    assert (status, "Error: Memory ran out" in err, "damaged" in err) == (1, True, False)


SCORE = """
import sys
import pandas as pd
from cap_core import CapError
from cap_core.composition.phrase_scores import fitted_scores, open_fitted
from cap_core.models.encoder import load_encoder
from pathlib import Path

print(load_encoder("org/moved").info.revision)
phrases = pd.DataFrame({"phrase": ["dog tea"], "left": "dog", "right": "tea"})
for folder in sys.argv[1:]:
    try:
        print(len(fitted_scores(phrases, open_fitted(Path(folder)))))
    except CapError as error:
        print(" ".join(str(error).split()))
"""


def test_stored_probes_fetch_their_revision_and_a_failed_download_is_explained(
    tiny_encoders, trees_file, tmp_path, monkeypatch
):
    """In a process of its own, because the hub's client reads its settings once, on import."""
    old, main, gone = "a" * 40, "b" * 40, "c" * 40
    source = {old: tiny_encoders["bert"], main: tiny_encoders["roberta"]}
    monkeypatch.setattr("cap_core.composition.run._tagger", lambda progress: None)
    options = {"treebank": trees_file, "probes": ["add"], "representations": ["avg"], "limit": 9}
    fitted, folders = cap_core.probe(source[old], out=tmp_path / "fitted", **options), []
    for name, revision in (("org/moved", old), ("org/moved", gone), ("org/xet", main)):
        folders.append(shutil.copytree(fitted, tmp_path / revision))
        manifest = json.loads((fitted / "manifest.json").read_text())
        manifest["model"] |= {"name": name, "revision": revision}
        (folders[-1] / "manifest.json").write_text(json.dumps(manifest))

    def hub(path):
        commit = old if old in path else main
        if gone in path:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if "xet-read-token" in path:
            token = {"casUrl": address, "accessToken": "t", "exp": 2**32}
            names = ("X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration")
            return 200, dict(zip(names, token.values(), strict=True)), json.dumps(token).encode()
        if path.startswith("/api/models"):
            names = [{"rfilename": file.name} for file in source[commit].iterdir()]
            return 200, {}, json.dumps({"id": "org/x", "sha": commit, "siblings": names}).encode()
        if "/resolve/" not in path:
            return 400, {}, b""
        body = (source[commit] / path.rsplit("/", 1)[1]).read_bytes()
        headers = {"X-Repo-Commit": commit, "ETag": sha1(body).hexdigest()}
        if path.startswith("/org/xet") and path.endswith(".safetensors"):
            route = f"{address}/api/models/org/xet/xet-read-token/{commit}"
            headers |= {"X-Xet-Hash": "d" * 64, "X-Xet-Refresh-Route": route}
        return 200, headers, body

    with serve(hub) as address:
        environment = {name: v for name, v in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": address, "HF_HUB_DISABLE_TELEMETRY": "1"}
        environment |= {"HF_HOME": str(tmp_path / "hf"), "CAP_HOME": str(tmp_path / "home")}
        command = [sys.executable, "-c", SCORE, *folders]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    latest, scored, withdrawn, failed = done.stdout.splitlines()
    assert (latest, scored) == (main, "1")
    assert "no longer offers org/moved (revision cccccccccc" in withdrawn
    assert "could not be downloaded" in failed and "HF_HUB_DISABLE_XET=1" in failed
