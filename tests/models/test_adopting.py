"""Models that the caller has already loaded."""

from types import SimpleNamespace

import accelerate
import oracle
import pytest
import tiny
import torch
import transformers

import cap_core
from cap_core import CapError
from cap_core.models import adopting

PROMPT = 'the knife_fight is a type of "'


def pooled(model):
    return cap_core.cap(model, PROMPT, layer=1, protocol="max", top=3)


def test_a_loaded_model_gives_what_its_folder_gives_and_is_left_alone(tiny_model):
    given = oracle.plain_model(tiny_model.info.name).train().requires_grad_(True)
    assert pooled(given) == pooled(tiny_model)
    assert all(part.training for part in given.modules())
    assert all(weight.requires_grad for weight in given.parameters())


@pytest.mark.parametrize("family", ["gpt2", "gpt_neox", "llama", "gemma2"])
def test_a_bridge_gives_what_its_folder_gives(tiny_folders, family):
    from transformer_lens.model_bridge import TransformerBridge

    folder = str(tiny_folders[family])
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.bos_token = tokenizer.eos_token = tokenizer.convert_ids_to_tokens(0)
    bridge = TransformerBridge.boot_transformers(folder, device="cpu", tokenizer=tokenizer)
    assert pooled(bridge) == pooled(folder)
    bridge.add_hook("blocks.2.hook_mlp_out", lambda tensor, hook: 0 * tensor)
    hooked, plain = (pooled(model).pooled[0].probability for model in (bridge, folder))
    assert abs(hooked - plain) > 1e-3
    bridge.reset_hooks()
    bridge.enable_compatibility_mode(disable_warnings=True, no_processing=True)
    assert pooled(bridge) == pooled(folder)
    bridge.enable_compatibility_mode(disable_warnings=True)
    with pytest.raises(CapError, match="folded and centred"):
        pooled(bridge)


def test_edited_weights_are_used_and_change_the_revision(tiny_folders, items_file, tmp_path):
    given = oracle.plain_model(tiny_folders["gpt2"])
    cap_core.sweep(given, items=items_file, layers=[0], out=tmp_path / "result")
    before = pooled(given)
    given.transformer.h[2].mlp.c_fc.weight.zero_()
    assert pooled(given) != before
    with pytest.raises(CapError, match="model revision"):
        cap_core.sweep(given, items=items_file, layers=[0], out=tmp_path / "result")


def test_what_cannot_be_adopted_is_explained(tiny_folders, tiny_encoders):
    folder = tiny_folders["llama"]
    nameless = transformers.AutoModelForCausalLM.from_config(oracle.plain_model(folder).config)
    nameless.name_or_path = ""
    for given, message in (
        (nameless, "tokenizer="),
        (torch.nn.Linear(2, 2), "not a causal language model"),
        (oracle.plain_model(folder).to("meta"), "has no weights"),
        (transformers.AutoModel.from_pretrained(tiny_encoders["bert"]), "not a causal"),
    ):
        with pytest.raises(CapError, match=message):
            cap_core.load_model(given)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    assert len(pooled(cap_core.load_model(nameless, tokenizer=tokenizer)).pooled) == 3
    assert tokenizer.chat_template == tiny.CHAT


@pytest.mark.parametrize("family", ["gpt2", "llama"])  # GPT-2's output layer is its embeddings
@pytest.mark.parametrize("offloaded", ["some blocks", "everything"])
def test_an_offloaded_model_gives_what_its_folder_gives(tiny_folders, tmp_path, family, offloaded):
    folder = tiny_folders[family]
    given = oracle.plain_model(folder)
    ids = torch.tensor([[5, 6, 7]])
    logits = given(ids).logits
    if offloaded == "everything":
        accelerate.cpu_offload(given, "cpu")
    else:
        places = accelerate.infer_auto_device_map(
            given, {"cpu": "200KB"}, no_split_module_classes=given._no_split_modules
        )
        assert {*places.values()} == {"cpu", "disk"}
        accelerate.dispatch_model(given, places, offload_dir=tmp_path)
    on_meta = [weight.is_meta for weight in given.parameters()]
    assert any(on_meta)

    model = cap_core.load_model(given, device="cpu")
    assert pooled(model) == pooled(cap_core.load_model(folder, device="cpu"))
    assert [weight.is_meta for weight in given.parameters()] == on_meta
    assert given(ids).logits.equal(logits)
    with oracle.blocks_of(given)[2].mlp.register_forward_hook(lambda _, x, y: y):
        hooked = [token.probability for token in pooled(model).pooled]
    assert hooked == pytest.approx([t.probability for t in pooled(model).pooled], abs=1e-5)


def test_weights_are_shared_where_they_can_be_and_else_copied_only_if_they_fit(
    tiny_folders, monkeypatch
):
    given = oracle.plain_model(tiny_folders["llama"])
    monkeypatch.setattr("cap_core.models.sizes.total_memory", lambda device: 1000)
    ours = cap_core.load_model(given, device="cpu").module
    assert [w.data_ptr() for w in ours.parameters()] == [w.data_ptr() for w in given.parameters()]
    with pytest.raises(CapError, match=r"needs .* in bfloat16"):
        cap_core.load_model(given, device="cpu", dtype="bfloat16")


@pytest.mark.parametrize(
    ("places", "device", "stays"),
    [
        (["cuda:0", "cuda:1"], "cuda", True),
        (["cuda:1"], "cuda", True),
        (["cuda:0", "cuda:1"], "cuda:0", False),
        (["cuda:0", "meta"], "cuda", False),
        (["cuda:0"], "cpu", False),
        (["mps:0"], "mps", True),
    ],
)
def test_a_model_on_cards_stays_there_unless_it_is_asked_away(monkeypatch, places, device, stays):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    weights = [SimpleNamespace(device=torch.device(place)) for place in places]
    given = SimpleNamespace(parameters=lambda: weights, hf_device_map={})
    assert adopting._lies_on(given, torch.device(device)) == stays


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_a_model_on_two_cards_is_run_where_it_lies(tiny_folders):
    places = {f"model.layers.{n}": n // 2 for n in range(4)}
    places |= {"model.embed_tokens": 0, "model.rotary_emb": 0, "model.norm": 1, "lm_head": 1}
    folder = tiny_folders["llama"]
    given = transformers.AutoModelForCausalLM.from_pretrained(folder, device_map=places)
    model = cap_core.load_model(given)
    assert model.module.lm_head.weight.data_ptr() == given.lm_head.weight.data_ptr()
    expected = pooled(cap_core.load_model(folder, device="cpu")).pooled
    assert [top.token for top in pooled(model).pooled] == [top.token for top in expected]
