"""The engine against computations that share none of its code."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers

import cap_core
from cap_core.models.language_model import LanguageModel
from cap_core.pooling import forward
from cap_core.pooling.choices import PROTOCOLS
from cap_core.pooling.forward import clean_pass, pooled_logits
from cap_core.pooling.protocols import pool
from cap_core.settings import DEFAULT_MODEL

PROMPT = 'the knife_fight tree_dog is a type of "'
BY_HAND = {
    "max": lambda rows: rows.max(0),
    "mean": lambda rows: rows.mean(0),
    "sum": lambda rows: rows.sum(0),
    "last": lambda rows: rows[-1],
    "first": lambda rows: rows[0],
}


def pool_by_hand(stream, spans, protocol):
    rows = stream[0].detach().numpy()
    return torch.tensor(np.stack([BY_HAND[protocol](rows[a:b]) for a, b in spans]))[None]


def engine(model, ids, spans, layers):
    clean = clean_pass(model, [ids], layers)
    [(_, logits)] = pooled_logits(model, clean, [(0, spans)], layers, PROTOCOLS)
    return logits


def plain_model(name):
    return transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, attn_implementation="eager"
    ).requires_grad_(False)


def upper_half(name, layer):
    """Transformers' own model, with the blocks below ``layer`` and learned positions removed."""
    model = plain_model(name)
    blocks = "h" if model.config.model_type == "gpt2" else "layers"
    setattr(model.base_model, blocks, getattr(model.base_model, blocks)[layer:])
    if blocks == "h":
        model.base_model.wpe.weight.zero_()
    return model


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [("max", [3, -2]), ("mean", [2, -3]), ("sum", [4, -6]), ("last", [3, -4]), ("first", [1, -2])],
)
def test_protocols_by_hand(protocol, expected):
    stream = torch.tensor([[9.0, 9], [1, -2], [3, -4]])
    assert pool(stream, [(0, 1), (1, 3)], protocol).tolist() == [[9, 9], expected]
    assert stream.tolist() == [[9, 9], [1, -2], [3, -4]]


def test_each_family_matches_its_own_upper_half(tiny_model):
    ids = tiny_model.tokenizer.encode(PROMPT).ids
    spans = [(0, 3), (3, 4), (4, 6), (6, len(ids) - 2), (len(ids) - 2, len(ids))]
    layers = [0, 2, 3]
    ours = engine(tiny_model, ids, spans, layers)
    clean = plain_model(tiny_model.info.name)(torch.tensor([ids]), output_hidden_states=True)
    for row, layer in enumerate(layers):
        rest = upper_half(tiny_model.info.name, layer)
        for column, protocol in enumerate(PROTOCOLS):
            pooled = pool_by_hand(clean.hidden_states[layer], spans, protocol)
            expected = rest(inputs_embeds=pooled, use_cache=False).logits[0, -1]
            torch.testing.assert_close(ours[row, column], expected, atol=1e-4, rtol=1e-4)
            assert (expected - clean.logits[0, -1]).abs().max() > 0.1  # pooling did something


@pytest.mark.parametrize(
    "name", [DEFAULT_MODEL, "EleutherAI/pythia-160m", "HuggingFaceTB/SmolLM2-135M-Instruct"]
)
def test_single_token_spans_give_a_real_models_own_logits(name):
    model = cap_core.load_model(name, device="cpu")
    ids = model.tokenizer.encode(PROMPT).ids
    own = plain_model(name)(torch.tensor([ids])).logits[0, -1].log_softmax(-1)
    singles = [(index, index + 1) for index in range(len(ids))]
    layers = [0, 5, model.info.n_layers - 1]
    # Once by the short cut for such spans, and once through the blocks.
    states = forward._run_pooled(
        model, clean_pass(model, [ids], layers), [(0, singles)], layers, PROTOCOLS
    )
    for logits in (engine(model, ids, singles, layers), model.logits(states)[0]):
        assert (logits.log_softmax(-1) - own).abs().max() < 5e-3


def test_real_gpt2_matches_transformer_lens(gpt2):
    from transformer_lens.model_bridge import TransformerBridge

    bridge = TransformerBridge.boot_transformers(DEFAULT_MODEL, device="cpu")
    ids = gpt2.tokenizer.encode(PROMPT).ids
    layers = [0, 3, 8, 11]
    words = cap_core.cap(gpt2, PROMPT, layer=0).spans
    for spans in (words, [(0, 7), (7, len(ids))]):
        ours = engine(gpt2, ids, spans, layers)
        for row, layer in enumerate(layers):
            with torch.no_grad():
                stream = bridge(torch.tensor([ids]), stop_at_layer=layer)
                pooled = torch.cat([pool_by_hand(stream, spans, p) for p in PROTOCOLS])
                expected = bridge(pooled, start_at_layer=layer)[:, -1]
            assert (ours[row] - expected).abs().max() < 1e-3
            assert (ours[row, 0] - expected[1]).abs().max() > 1e-2  # max is not mean


@pytest.mark.parametrize("batch_tokens", [7, 2048])
def test_a_batch_gives_what_each_prompt_gives_alone(tiny_model, monkeypatch, batch_tokens):
    monkeypatch.setattr(forward, "batch_tokens", lambda model: batch_tokens)
    prompts = [[5, 6, 7, 8, 9], [50, 60, 70, 80, 90]]
    groupings = [
        (0, [(0, 2), (2, 5)]),
        (1, [(0, 1), (1, 2), (2, 5)]),
        (1, [(0, 4), (4, 5)]),
        (0, [(i, i + 1) for i in range(5)]),
    ]
    clean = clean_pass(tiny_model, prompts, [1, 3])
    together = dict(pooled_logits(tiny_model, clean, groupings, [1, 3], PROTOCOLS))
    for index, (row, spans) in enumerate(groupings):
        alone = engine(tiny_model, prompts[row], spans, [1, 3])
        torch.testing.assert_close(together[index], alone, atol=1e-4, rtol=1e-4)


def test_only_the_needed_work_is_done(tiny_model, monkeypatch):
    blocks, heads = [], []
    block, head = LanguageModel.block, LanguageModel.logits
    monkeypatch.setattr(
        LanguageModel, "block", lambda m, i, x: blocks.append(x[..., 0].numel()) or block(m, i, x)
    )
    monkeypatch.setattr(
        LanguageModel, "logits", lambda m, x: heads.append(x[..., 0].numel()) or head(m, x)
    )
    engine(tiny_model, [5, 6, 7], [(0, 1), (1, 2), (2, 3)], range(4))
    assert (sum(blocks), sum(heads)) == (4 * 3, 1)
    blocks.clear()
    heads.clear()
    engine(tiny_model, [5, 6, 7], [(0, 2), (2, 3)], range(4))
    assert (sum(blocks), sum(heads)) == (4 * 3 + 5 * (4 + 3 + 2 + 1) * 2, 1 + 5 * 4)
    assert len(blocks) == 4 + 4


def test_threads_sharing_a_model_get_their_own_results(tiny_model):
    def run(n):
        return cap_core.cap(tiny_model, f"{'dog_cat ' * (n % 5)}tea_{n} is", layer=n % 4)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(run, range(40))) == [run(n) for n in range(40)]


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_agrees_with_the_cpu(tiny_model, device):
    if not getattr(torch, device).is_available():
        pytest.skip(f"no {device} device")
    there = cap_core.load_model(tiny_model.info.name, device=device)
    arguments = [5, 6, 7, 8], [(0, 3), (3, 4)], [0, 2]
    expected = engine(tiny_model, *arguments)
    torch.testing.assert_close(engine(there, *arguments).cpu(), expected, atol=1e-3, rtol=1e-3)
