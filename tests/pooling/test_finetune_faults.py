"""A fine-tuning that diverges, runs out of room, or is damaged afterwards."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

import cap_core
from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.models import training
from cap_core.models.provenance import read_tuning
from cap_core.models.tuning_options import TuningSettings
from cap_core.pooling.finetuning import run_tuning


@pytest.fixture
def settings(tiny_folders, items_file, monkeypatch):
    """Two epochs of four steps, with a checkpoint at the end of each."""
    monkeypatch.setattr(training, "CHECKPOINT_STEPS", 4)
    model = str(tiny_folders["gpt2"])
    return TuningSettings(model=model, items=str(items_file), epochs=2, batch_size=4)


@pytest.fixture
def whole(settings, tmp_path):
    return run_tuning(settings, tmp_path / "whole", "cpu")


def flags(settings, out, **changes):
    words = settings.model_copy(update=changes).command(None).split()[1:]
    return [*words, "--device", "cpu", "--out", out]


def stopping_at(step, error=KeyboardInterrupt):
    def progress(what, done, total):
        if done == step:
            raise error

    return progress


@pytest.mark.parametrize("changes", [{}, {"epochs": 1, "batch_size": 64}], ids=["step", "last"])
def test_a_run_that_diverges_says_so_and_saves_nothing(settings, cli, tmp_path, changes):
    out = tmp_path / "out"
    status, printed, err = cli(*flags(settings, out, learning_rate=5e5, **changes))
    assert (status, printed) == (1, "")
    assert "Training diverged" in err and "Lower --learning-rate from 500000" in err
    assert changes or "not finite" in err
    assert not list(out.glob("[!.]*"))
    assert cli(*flags(settings, out))[0] == 0


def test_a_diverged_folder_of_the_first_release_is_called_that(stored_home):
    [file] = stored_home.glob("models/*/finetune.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"validation_losses": [None]}))
    with pytest.raises(CapError, match="diverged: its loss is not finite"):
        read_tuning(file.parent)


@pytest.mark.parametrize("rank", [None, 4])
def test_bfloat16_computes_in_it_and_changes_as_many_weights(settings, tmp_path, rank):
    before = load_file(f"{settings.model}/model.safetensors")
    shares, dtypes = {}, {}
    for dtype in ("bfloat16", "float32"):
        seen = dtypes[dtype] = set()

        def note(part, inputs, output, seen=seen):
            if part.training and isinstance(part, torch.nn.Linear):
                seen.add(output.dtype)

        chosen = settings.model_copy(update={"dtype": dtype, "lora_rank": rank})
        with torch.nn.modules.module.register_module_forward_hook(note):
            run_tuning(chosen, tmp_path / dtype, "cpu")
        after = load_file(tmp_path / dtype / "model.safetensors")
        changed = [
            ((after[name] != old) & (after[name] != old.bfloat16())).flatten()  # not just rounded
            for name, old in before.items()
        ]
        shares[dtype] = float(torch.cat(changed).float().mean())
    assert dtypes == {"bfloat16": {torch.bfloat16}, "float32": {torch.float32}}
    assert shares["bfloat16"] == pytest.approx(shares["float32"], abs=0.01)
    assert shares["bfloat16"] > (0.6 if rank else 0.99)


@pytest.mark.parametrize(
    "name", ["model.safetensors", "optimizer.pt", "rng_state.pth", "trainer_state.json", None]
)
def test_a_checkpoint_is_used_only_if_it_is_whole(settings, whole, tmp_path, name):
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        run_tuning(settings, out, "cpu", stopping_at(6))
    if name:
        file = training.checkpoints(out) / "checkpoint-4" / name
        file.write_bytes(file.read_bytes()[:-40])
    with listening() as heard:
        resumed = run_tuning(settings, out, "cpu")
    named = [told.text.split()[0] for told in heard if told.is_warning]
    assert named == ([str(file)] if name else [])
    assert (resumed.revision, resumed.validation_losses) == (
        whole.revision,
        whole.validation_losses,
    )


@pytest.mark.parametrize("share", [0.5, 1.5], ids=["weights", "optimizer"])
def test_a_full_disk_is_named_and_the_run_resumes(settings, whole, cli, tmp_path, share):
    resource = pytest.importorskip("resource")
    out, limits = tmp_path / "out", resource.getrlimit(resource.RLIMIT_FSIZE)
    size = (tmp_path / "whole" / "model.safetensors").stat().st_size
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * size), limits[1]))
    try:
        status, _, err = cli(*flags(settings, out))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, f"Could not write to {out}" in err, "disk space" in err) == (1, True, True)
    assert cli(*flags(settings, out))[0] == 0
    assert read_tuning(out).revision == whole.revision


def test_a_failure_at_the_last_save_loses_no_epochs_loss(settings, whole, tmp_path):
    out = tmp_path / "out"

    def block(what, done, total):
        if done == 8:
            (out / "tokenizer.json").mkdir()

    with pytest.raises(CapError, match="Could not write"):
        run_tuning(settings, out, "cpu", block)
    (out / "tokenizer.json").rmdir()
    resumed = run_tuning(settings, out, "cpu", stopping_at(1))
    assert (resumed.revision, resumed.validation_losses) == (
        whole.revision,
        whole.validation_losses,
    )


@pytest.mark.parametrize("harm", ["cut short", "lost", "foreign"])
def test_a_harmed_model_is_refused_and_trained_again(settings, whole, tmp_path, harm):
    file = tmp_path / "whole" / "model.safetensors"
    data = file.read_bytes()
    file.unlink()
    if harm == "cut short":
        file.write_bytes(data[:-9])
    elif harm == "foreign":
        shutil.copy(f"{settings.model}/model.safetensors", file)
    with pytest.raises(CapError, match=r"damaged|lacks the model's weights"):
        cap_core.load_model(file.parent)
    with listening() as heard:
        run_tuning(settings, file.parent, "cpu")
    assert "trained again" in heard[-1].text
    assert file.read_bytes() == data


def test_memory_that_runs_out_in_training_is_explained(settings, tmp_path):
    error = RuntimeError("MPS backend out of memory (MPS allocated: 17.9 GB)")
    with pytest.raises(CapError, match="smaller --batch-size"):
        run_tuning(settings, tmp_path / "out", "cpu", stopping_at(2, error))


def test_further_gpus_do_not_multiply_the_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(training.TrainingArguments, "n_gpu", 4)
    arguments = training._OneDevice(str(tmp_path), per_device_train_batch_size=16, use_cpu=True)
    assert arguments.train_batch_size == 16
