"""Models that the caller has already loaded."""

import oracle
import pytest
import tiny
import torch
import transformers

import cap_core
from cap_core import CapError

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
        (transformers.AutoModel.from_pretrained(tiny_encoders["bert"]), "not a causal"),
    ):
        with pytest.raises(CapError, match=message):
            cap_core.load_model(given)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    assert len(pooled(cap_core.load_model(nameless, tokenizer=tokenizer)).pooled) == 3
    assert tokenizer.chat_template == tiny.CHAT
