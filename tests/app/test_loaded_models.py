import weakref

import pytest
from safetensors.torch import load_file

from app.runtime import loaders
from app.runtime.loaders import LoadedModels
from cap_core.base.progress import silent
from cap_core.models.sizes import encoder_bytes, language_model_bytes


class Model:
    def __init__(self, size):
        self.size, self.cycle = size, self


def test_room_is_made_before_loading_and_the_least_recently_used_goes():
    models, alive, peaks = LoadedModels(lambda: 10, stay=0), weakref.WeakSet(), []

    def load(name):
        alive.add(model := Model(len(name)))
        peaks.append(sum(each.size for each in alive))
        return model

    def job(name):
        return models.job(name, lambda progress: (len(name), lambda: load(name)))

    for name in ("aaaa", "bbbb", "aaaa", "cccc"):
        job(name).wait()
    assert [job(name).finished for name in ("aaaa", "bbbb", "cccc")] == [True, False, True]
    job("over the budget").wait()
    assert job("bbbb").wait().size == 4
    assert peaks == [4, 8, 8, 15, 4]


def test_sizes_are_known_before_loading(tiny_folders, tiny_encoders):
    for measure, folder in (
        (language_model_bytes, tiny_folders["gpt2"]),
        (encoder_bytes, tiny_encoders["bert"]),
    ):
        saved = sum(weight.numel() for weight in load_file(folder / "model.safetensors").values())
        assert measure(str(folder), silent) == pytest.approx(4 * saved, rel=0.05)


def test_both_kinds_of_model_share_the_hosts_budget(tiny_folders, tiny_encoders, monkeypatch):
    monkeypatch.setattr(loaders, "_MODELS", LoadedModels(loaders._budget, stay=0))
    monkeypatch.setenv("CAP_MODEL_MEMORY", "1e-9")
    first = weakref.ref(loaders.language_model(str(tiny_folders["gpt2"])).wait())
    assert first() is not None
    loaders.encoder(str(tiny_encoders["bert"])).wait()
    assert first() is None


def test_a_public_server_leaves_a_core_for_its_pages(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    monkeypatch.setattr("torch.get_num_threads", lambda: 4)
    monkeypatch.setattr("torch.set_num_threads", (chosen := []).append)
    models = LoadedModels(lambda: 10)
    models.job("own", lambda _: (1, object)).wait()
    monkeypatch.setenv("CAP_PUBLIC", "1")
    models.job("public", lambda _: (1, object)).wait()
    assert chosen == [3]
