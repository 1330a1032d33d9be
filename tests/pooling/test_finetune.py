import itertools
import json
from pathlib import Path

import oracle
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

import cap_core
from cap_core import CapError
from cap_core.base.notices import CapWarning
from cap_core.corpora.items import Item, prompt_digest, split_prompts
from cap_core.models import training
from cap_core.models.provenance import read_tuning
from cap_core.models.tuning_options import TuningSettings
from cap_core.pooling.analysis.loaded_sweep import Sweep, open_sweep
from cap_core.pooling.finetuning import run_tuning
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import list_results

FAST = {"learning_rate": 0.01, "epochs": 4}


@pytest.fixture
def items(tmp_path):
    """512 prompts. Every answer is tea, and a quarter of them have a second of several tokens."""
    prompts = [f'{a}_{b} {c} is a "' for a, b, c in itertools.product(tiny.WORDS, repeat=3)]
    rows = [(p, "tea") for p in prompts] + [(p, "teacup") for p in prompts[::4]]
    return str(tiny.write_items(tmp_path / "items.csv", rows))


def test_the_defaults_are_the_papers():
    s = TuningSettings(task="hp")
    assert (s.epochs, s.learning_rate, s.batch_size, s.weight_decay) == (3, 5e-5, 16, 0.01)


@given(st.sets(st.text("ab_ A", min_size=1, max_size=7), max_size=80), st.integers(0, 9))
def test_a_split_goes_by_prompt_whatever_the_order(subjects, seed):
    items = [Item(f"{s}{target}", s, target) for s in sorted(subjects) for target in "xy"]
    split, n = split_prompts(items, seed), len(set(map(prompt_digest, items)))
    assert split == split_prompts((item.with_spaces() for item in reversed(items)), seed)
    assert split.train.isdisjoint(split.validation)
    assert abs(len(split.train) - 0.2 * n) <= 0.5
    assert abs(len(split.validation) - 0.08 * n) <= 1


def test_a_padded_batch_has_the_loss_of_its_rows_alone(tiny_model):
    model = oracle.plain_model(tiny_model.info.name)
    rows = [([5, 6, 7, 8, 9, 10], 1), ([11, 12, 13], 2), ([14, 15, 16, 17], 3)]
    batch = training.collate([training.TrainingText(tuple(ids), n) for ids, n in rows])
    losses = []
    for ids, n in rows:
        log_p = model(torch.tensor([ids])).logits[0].log_softmax(-1)
        losses += [-float(log_p[at - 1, ids[at]]) for at in range(len(ids) - n, len(ids))]
    assert float(model(**batch).loss) == pytest.approx(sum(losses) / 6, rel=1e-4)


def test_a_tuned_model_learns_and_is_swept_on_unseen_prompts(tiny_folders, items, tmp_path, cli):
    original, flags = tiny_folders["gpt2"], ["--learning-rate", 0.01, "--epochs", 4]
    flags += ["--train-on", "single-token"]
    status, out, err = cli("finetune", "--model", original, "--items", items, *flags)
    assert (status, "Trained on 102 items. Loss on 41 others" in err) == (0, True)
    name = Path(out.strip()).name
    assert not training.checkpoints(cap_core.base.settings.models_folder() / name).exists()

    results = tmp_path / "results"
    options = {"items": items, "layers": [3], "targets": "single-token"}
    tuned = cap_core.read_result(cap_core.sweep(name, out=results / "tuned", **options))
    plain = cap_core.read_result(cap_core.sweep(original, out=results / "all", **options))
    same = cap_core.sweep(original, held_out=True, out=tmp_path / "same", **options)
    assert tuned["item"].nunique() == 512 - 102 - 41
    assert set(tuned["item"]) == set(cap_core.read_result(same)["item"])
    assert tuned["clean_correct"].mean() > 0.9 > 0.1 > plain["clean_correct"].mean()
    reworded = cap_core.sweep(name, underscores="spaces", out=tmp_path / "spaces", **options)
    assert set(cap_core.read_result(reworded)["item"]) == set(tuned["item"])

    everything, ours = (Sweep(entry) for entry in list_results(SweepManifest, [results])[0])
    assert ours.entry.label == f"{original.name} · fine-tuned · start token"
    assert ours.manifest.method.split == "test"
    few = open_sweep(cap_core.sweep(original, limit=30, out=tmp_path / "few", **options))
    for other in (everything, few):
        shared = set(tuned["item"]) & set(other.items["item"])
        assert [set(s.items["item"]) for s in ours.with_original([ours, other])] == [shared] * 2


def test_trained_prompts_stay_out_when_their_template_is_spelled_out(tiny_folders, tmp_path):
    subjects = [f"{a}_{b}" for a, b in itertools.product(tiny.WORDS, repeat=2)]
    bare, whole = (
        tiny.write_items(tmp_path / f"{name}.csv", [(s + ending, "tea") for s in subjects])
        for name, ending in (("bare", ""), ("whole", ' is a "'))
    )
    model, template = str(tiny_folders["gpt2"]), '{} is a "'
    settings = TuningSettings(model=model, items=str(bare), template=template, epochs=1)
    tuning = run_tuning(settings, tmp_path / "tuned", "cpu")
    swept = open_sweep(cap_core.sweep(tmp_path / "tuned", items=whole, out=tmp_path / "out"))
    assert len(swept.items) == 64 - tuning.n_train - tuning.n_validation < 50


@pytest.mark.parametrize(("family", "rank"), [("llama", None), ("gpt2", 4)])
def test_a_stopped_run_resumes_to_the_same_weights(
    tiny_folders, items, tmp_path, monkeypatch, family, rank
):
    monkeypatch.setattr(training, "CHECKPOINT_STEPS", 5)
    model = str(tiny_folders[family])
    settings = TuningSettings(model=model, items=items, lora_rank=rank, train_on="all", **FAST)
    whole = run_tuning(settings, tmp_path / "whole", "cpu")
    assert whole.n_train > 102
    assert whole.validation_losses[-1] < whole.validation_losses[0]

    def stop(what, done, total):
        if done == 13:
            raise KeyboardInterrupt

    out, steps = tmp_path / "stopped", []
    with pytest.raises(KeyboardInterrupt):
        run_tuning(settings, out, "cpu", stop)
    with pytest.raises(CapError, match="Finish it with: cap-explorer finetune"):
        cap_core.load_model(out)
    with pytest.raises(CapError, match="its epochs is 4, not 5"):
        run_tuning(settings.model_copy(update={"epochs": 5}), out, "cpu")
    (training.checkpoints(out) / "checkpoint-15").mkdir()  # as a kill while saving leaves it
    with pytest.warns(CapWarning, match="checkpoint-15"):
        resumed = run_tuning(settings, out, "cpu", lambda what, done, total: steps.append(done))
    assert min(filter(None, steps)) == 11
    assert resumed.validation_losses == pytest.approx(whole.validation_losses, rel=1e-4)

    before, ours, expected = (
        load_file(folder / "model.safetensors")
        for folder in (tiny_folders[family], out, tmp_path / "whole")
    )
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-3)
    frozen = {name for name in before if torch.equal(before[name], ours[name])}
    assert ("transformer.wte.weight" in frozen) if rank else not frozen
    assert cap_core.load_model(out).info.tuned_from.n_train == whole.n_train


def test_what_cannot_be_tuned_is_explained(tiny_folders, items, tmp_path, cli):
    few = tiny.write_items(tmp_path / "few.csv", [("a dog is a", "tea")])
    model = ["finetune", "--model", tiny_folders["gpt2"]]
    assert "give 0 to train on" in cli(*model, "--items", few)[2]
    assert "is not a fine-tuned model" in cli(*model, "--items", items, "--out", tmp_path)[2]
    assert "learning_rate" in cli(*model, "--items", items, "--learning-rate", "nan")[2]
    assert "CUDA_VISIBLE_DEVICES=1" in cli(*model, "--items", items, "--device", "cuda:1")[2]
    (tmp_path / "finetune.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(CapError, match="training items are not known"):
        read_tuning(tmp_path)


def test_columns_say_which_is_the_prompt_and_which_the_target(
    tiny_folders, items_file, cli, tmp_path
):
    other = tmp_path / "other.csv"
    other.write_text(items_file.read_text().replace("prompt,target", "stem,gap"))
    command = ["finetune", "--model", tiny_folders["gpt2"], "--epochs", 1, "--items"]
    assert "--columns" in cli(*command, other)[2]
    cli(*command, other, "--columns", "prompt=stem,target=gap", "--out", tmp_path / "named")
    cli(*command, items_file, "--out", tmp_path / "plain")
    named, plain = (read_tuning(tmp_path / name) for name in ("named", "plain"))
    assert named.revision == plain.revision is not None
    assert "--columns" in named.command
