"""Cards that are not here. Their memory is made up, and the disk or the meta device stands in."""

import copy
from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils.flop_counter import FlopCounterMode
from transformers import LlamaConfig

import cap_core
from cap_core import CapError
from cap_core.engine.edits import CutHeads, Hide, Pool
from cap_core.engine.reads import Answer, Logits
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.engine.scoring import measure
from cap_core.engine.variants import SITES, Variant
from cap_core.models import loading, sizes
from cap_core.models.batching import BatchLimit
from cap_core.models.families import FAMILIES
from cap_core.models.packed import ByParts
from cap_core.pooling.sweep.cost import pooled_operations, unpooled_operations
from cap_core.pooling.sweep.groupings import Grouping, pooling_at, score_all

PROMPT = 'a dog_cat is a "'
CUDA = torch.device("cuda")


def every_site(model):
    return [cap_core.cap(model, PROMPT, layer=2, site=site).pooled for site in SITES]


def test_a_model_is_spread_only_if_one_card_is_too_small(tmp_path, monkeypatch):
    widths = {"hidden_size": 4096, "intermediate_size": 14336, "num_key_value_heads": 8}
    LlamaConfig(vocab_size=128256, **widths).save_pretrained(tmp_path)  # Llama 3 8B: 32 GB
    size = sizes.read_size("llama", tmp_path / "config.json")
    monkeypatch.setattr(sizes, "total_memory", lambda device: 24e9)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    sizes.check_fits("llama", size, CUDA, torch.float32)
    assert sizes.device_map(size, CUDA, torch.float32) == "balanced"
    assert sizes.device_map(size, CUDA, torch.bfloat16) is None
    with pytest.raises(CapError, match=r"8\.0 billion weights and needs 32 GB"):
        sizes.check_fits("llama", size, torch.device("cuda:1"), torch.float32)


def test_the_engine_runs_through_accelerates_hooks(tiny_folders, monkeypatch):
    expected = every_site(cap_core.load_model(tiny_folders["llama"], device="cpu"))
    places = {f"model.layers.{n}": "disk" if n > 1 else "cpu" for n in range(4)}
    places |= dict.fromkeys(
        ("model.embed_tokens", "model.rotary_emb", "model.norm", "lm_head"), "cpu"
    )
    monkeypatch.setattr(loading, "device_map", lambda *given: places)
    model = loading.load_named(str(tiny_folders["llama"]), "cpu", "float32")
    assert model.module.model.layers[2].mlp.up_proj.weight.is_meta
    assert every_site(model) == expected


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_cards_agree_with_the_cpu(tiny_folders, monkeypatch):
    expected = every_site(cap_core.load_model(tiny_folders["llama"], device="cpu"))
    places = {f"model.layers.{n}": n // 2 for n in range(4)}
    places |= {"model.embed_tokens": 0, "model.rotary_emb": 1, "model.norm": 1, "lm_head": 0}
    monkeypatch.setattr(loading, "device_map", lambda *given: places)
    found = every_site(cap_core.load_model(tiny_folders["llama"], device="cuda"))
    assert [top[0].token for top in found] == [top[0].token for top in expected]


class OneDevice(TorchFunctionMode):
    """Fails if a tensor on the CPU meets one that is not. The meta device itself allows some."""

    def __torch_function__(self, function, _, args=(), kwargs=None):
        given = [x for part in args for x in (part if isinstance(part, list | tuple) else [part])]
        devices = {x.device for x in given if isinstance(x, torch.Tensor) and x.ndim}
        assert len(devices) <= 1 or function.__name__ == "to", function
        return function(*args, **kwargs or {})


def on_meta(model):
    """A stand-in for the model on a card: its tensors have a device of their own, but no values."""
    moved, module = copy.copy(model), copy.deepcopy(model.module).to("meta")
    module.set_attn_implementation("eager")  # the other reads its mask's values
    moved.module, moved.device = module, module.device
    moved._native = replace(model.native, module=module, head={})
    moved._packed = ByParts(module, FAMILIES[module.config.model_type], module.lm_head)
    return moved


@pytest.mark.parametrize("family", ["gpt2", "gemma2"])
def test_no_tensor_is_left_on_the_cpu(tiny_folders, family):
    model = on_meta(cap_core.load_model(tiny_folders[family], device="cpu"))
    variants = [Variant(norm_preserving=True, positions="original"), Variant(broadcast=True)]
    pools = [Pool(layer, ((1, 3),), "max", variant) for layer in (0, 3) for variant in variants]
    at_sites = [Pool(layer, ((1, 3),), "max", Variant(site=s)) for layer in (0, 3) for s in SITES]
    masks = [Hide(1, (1,)), CutHeads(2, (0,), (3,), (2,))]
    for way, edits in ((model, pools + masks), (model, at_sites), (model.natively(), pools)):
        runs = [Run((4, 5, 6, 9), (edit,), (Logits(after=(8,)),)) for edit in edits]
        with OneDevice():
            logits = torch.cat([own for (own,) in Engine(way, keep=[(4, 5)]).run(runs)])
            found = measure(logits, way.tensor([7] * len(runs)), [0] * len(runs))
        assert all(part.is_meta for part in found)


def test_a_gpus_batches_follow_its_free_memory(monkeypatch):
    free = iter([2e9, 4e9, 1e3, 1e15])
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (int(next(free)), 0))
    assert [BatchLimit(CUDA, 250_000, 1).tokens for _ in range(4)] == [4000, 8000, 64, 65_536]


def test_the_count_of_needed_work_is_a_close_lower_bound_on_torchs_own(tiny_model):
    shape, _ = loading.load_without_weights(tiny_model.info.name)
    spans = ((0, 1), (1, 3), (3, 4), (4, 5))
    groupings = [Grouping((4, n, 5, 6, 9), spans, Answer((8,))) for n in (7, 8)]
    with FlopCounterMode(display=False) as counter:
        list(score_all(tiny_model, groupings, pooling_at([0, 2], ["max"])))
    counts = counter.get_flop_counts()["Global"]
    done = sum(n for op, n in counts.items() if str(op) in ("aten.mm", "aten.addmm"))
    needed = unpooled_operations(shape, groupings)
    needed += pooled_operations(shape, groupings, [0, 2])
    assert 0.9 * done < needed <= done  # the last block also makes queries that it does not use
