"""Downloads and revisions, against a hub on the loopback address."""

import json
import os
import shutil
import subprocess
import sys
from hashlib import sha1
from urllib.parse import unquote

import pytest
import tiny
from loopback import free_port, serve

import cap_core
from cap_core import CapError, load_model
from cap_core.base.names import model_name
from cap_core.models.provenance import ModelInfo

MAIN, EARLY = "a" * 40, "b" * 40
COMMITS = {"main": MAIN, "step1": EARLY, "refs/pr/1": EARLY, MAIN: MAIN, EARLY: EARLY}
HUGE = {"model_type": "llama", "hidden_size": 131072, "intermediate_size": 524288}
CONFIGS = {"other": b'{"model_type": "bart"}', "huge": json.dumps(HUGE).encode()}
REVISIONS = ["org/good@step1", "org/good@refs/pr/1", f"org/good@{EARLY}"]
FETCH = """
import json, sys
from cap_core import CapError
from cap_core.models.loading import load_named
found = {}
for name in sys.argv[1:]:
    seen = []
    try:
        model = load_named(name, "cpu", "float32", lambda *update: seen.append(update))
        found[name] = {"info": model.info.model_dump(), "progress": seen[:-1]}
    except CapError as error:
        found[name] = str(error)
print(json.dumps(found))
"""


def fetch_from(hub, cache, *names):
    """In a process of its own, because the hub's client reads its settings once, on import."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment = {"HF_ENDPOINT": hub, "HF_HOME": str(cache), "HF_HUB_DISABLE_XET": "1"}
    command = [sys.executable, "-c", FETCH, *names]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def hub_of(folders, requested):
    """Every repository has these folders as its commits."""

    def respond(path):
        requested.append(path)
        parts = [unquote(part) for part in path.partition("?")[0].split("/")]
        if "unknown" in parts:
            return 404, {}, b""
        is_listing = parts[1] == "api"
        revision = (parts[6] if "revision" in parts else "main") if is_listing else parts[4]
        if revision not in COMMITS:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        commit = COMMITS[revision]
        if is_listing:
            files = [{"rfilename": file.name} for file in folders[commit].iterdir()]
            return 200, {}, json.dumps({"id": "org/x", "sha": commit, "siblings": files}).encode()
        if "gated" in parts:
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        body = CONFIGS.get(parts[2]) or (folders[commit] / parts[-1]).read_bytes()
        return 200, {"X-Repo-Commit": commit, "ETag": sha1(body).hexdigest()}, body

    return respond


@pytest.fixture(scope="module")
def fetched(tiny_folders, tmp_path_factory):
    """What each name gave online, what it gave afterwards with the hub down, and the requests."""
    cache, requested = tmp_path_factory.mktemp("hub"), []
    folders = {MAIN: tiny_folders["llama"], EARLY: tiny_folders["gpt2"]}
    refused = ["org/unknown", "org/other", "org/gated", "org/huge", "org/good@step2"]
    with serve(hub_of(folders, requested)) as address:
        online = fetch_from(address, cache, *REVISIONS, "org/good", *refused)
    down = f"http://127.0.0.1:{free_port()}"
    offline = fetch_from(down, cache, *REVISIONS, "org/good", "org/new", "org/good@step3")
    return online, offline, requested


def test_a_model_is_downloaded_once_with_progress(fetched, tiny_folders):
    online, offline, requested = fetched
    size = (tiny_folders["llama"] / "model.safetensors").stat().st_size
    assert online["org/good"]["progress"][-1] == ["Downloading org/good", size, size]
    assert offline["org/good"] == {"info": online["org/good"]["info"], "progress": []}
    info = ModelInfo(**online["org/good"]["info"])
    assert (info.revision, info.family, info.checkpoint) == (MAIN, "Llama", None)
    files = {path.rsplit("/", 1)[1] for path in requested}
    assert {"chat_template.jinja", "generation_config.json"} <= files


@pytest.mark.parametrize("name", REVISIONS)
def test_a_revision_has_its_own_weights_and_works_offline(fetched, name):
    online, offline, _ = fetched
    assert offline[name] == {"info": online[name]["info"], "progress": []}
    info = ModelInfo(**online[name]["info"])
    assert (info.name, info.revision, info.family) == (name, EARLY, "GPT-2")
    assert (info.repository, info.checkpoint) == tuple(name.split("@"))
    assert model_name(info.name) == name.removeprefix("org/")


def test_what_cannot_be_had_is_explained_before_any_weights_are_fetched(fetched):
    online, offline, requested = fetched
    assert "Unknown model 'org/unknown'" in online["org/unknown"]
    assert "org/good has no revision 'step2'" in online["org/good@step2"]
    assert "only T5 is read" in online["org/other"]
    assert "is gated. Accept its terms" in online["org/gated"]
    assert "8804.5 billion weights" in online["org/huge"]
    assert "--dtype bfloat16" in online["org/huge"]
    assert all("/good/" in path for path in requested if "safetensors" in path)
    assert "could not be downloaded" in offline["org/new"]
    assert "could not be downloaded" in offline["org/good@step3"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("org/new", "forbids downloads"),
        ("org/new@", "Cannot read the revision"),
        ("org/new@../../other", "Cannot read the revision"),
        ("org/new@a@b", "Cannot read the revision"),
        ("@step1", "neither a folder nor a hub name"),
    ],
)
def test_some_names_are_refused_without_asking_the_hub(monkeypatch, name, message):
    monkeypatch.setenv("CAP_DATA_SOURCE", "disk")
    with pytest.raises(CapError, match=message):
        load_model(name)


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_an_at_sign_in_a_folders_name_is_no_revision(tiny_folders, tmp_path):
    folder = shutil.copytree(tiny_folders["gpt2"], tmp_path / "run@step1")
    items = tiny.write_items(tmp_path / "items.csv")
    result = cap_core.sweep(folder, items=items, layers=[0], limit=2, out=tmp_path / "out")
    info = ModelInfo(**json.loads((result / "manifest.json").read_text())["model"])
    assert (info.repository, info.checkpoint) == (str(folder.resolve()), None)
    assert model_name(info.name) == "run@step1"
    with pytest.raises(CapError, match="only a model on the hub has revisions"):
        load_model(f"{folder}@main")
