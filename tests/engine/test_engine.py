"""The engine against computations that share none of its code."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import oracle
import pytest
import torch

import cap_core
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.engine.edits import Pool
from cap_core.engine.protocols import Pooler
from cap_core.engine.reads import Logits
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.engine.variants import PLAIN, PROTOCOLS, SITES, Variant
from cap_core.text.tokens import tile

PROMPT = 'the knife_fight tree_dog is a type of "'
IDS = tuple(range(20, 31))
VARIANTS = [
    *(Variant(site=site) for site in SITES),
    Variant(norm_preserving=True),
    Variant(broadcast=True),
    Variant(positions="original"),
    Variant(site="attention-pattern", norm_preserving=True, positions="original"),
    Variant(site="mlp-hidden", norm_preserving=True, broadcast=True),
]


def engine(model, ids, spans, layers, variant=PLAIN):
    """``[layer, protocol, vocabulary]``."""
    pools = [Pool(layer, tuple(spans), p, variant) for layer, p in product(layers, PROTOCOLS)]
    found = Engine(model).run(Run(ids, (pool,), (Logits(),)) for pool in pools)
    return torch.cat([logits for (logits,) in found]).unflatten(0, (len(layers), -1))


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [("max", [3, -2]), ("mean", [2, -3]), ("sum", [4, -6]), ("last", [3, -4]), ("first", [1, -2])],
)
def test_protocols_by_hand(protocol, expected):
    stream = torch.tensor([[9.0, 9], [1, -2], [3, -4]])
    assert Pooler([[0], [1, 2]], stream.device)(stream, protocol).tolist() == [[9, 9], expected]
    assert stream.tolist() == [[9, 9], [1, -2], [3, -4]]


def test_preserving_the_norm_by_hand():
    stream = torch.tensor([[6.0, 0], [0, 8], [1, 1], [-1, -1]])
    pooled = Pooler([[0, 1], [2, 3]], stream.device)(stream, "sum", Variant(norm_preserving=True))
    torch.testing.assert_close(pooled, torch.tensor([[4.2, 5.6], [0, 0]]))


def test_each_family_site_and_variant_matches_transformers_own_pass(tiny_model):
    """Eleven tokens become six, which is still twice a sliding window."""
    plain, layers = oracle.plain_model(tiny_model.info.name), [0, 1, 3]
    spans = tile([(2, 5), (6, 8), (8, 11)], len(IDS))
    found = {variant: engine(tiny_model, IDS, spans, layers, variant) for variant in VARIANTS}
    for variant, (row, layer) in product(VARIANTS, enumerate(layers)):
        for column, protocol in enumerate(PROTOCOLS):
            expected = oracle.pooled_logits(plain, IDS, spans, layer, protocol, variant)
            case = f"{protocol} at layer {layer} is not as in oracle.py, with {variant}"
            torch.testing.assert_close(
                found[variant][row, column], expected, atol=3e-4, rtol=1e-4, msg=case
            )
    for variant in VARIANTS[1:]:  # a variant that did nothing would pass the above unnoticed
        same = variant == Variant(positions="original") and tiny_model.info.family == "GPT-2"
        assert torch.allclose(found[variant], found[PLAIN], atol=1e-2) == same


@pytest.mark.parametrize(
    "name",
    [
        DEFAULT_MODEL,
        "EleutherAI/pythia-160m",
        pytest.param("HuggingFaceTB/SmolLM2-135M-Instruct", marks=pytest.mark.slow),
    ],
)
def test_real_models_match_transformers_own_pass(name):
    model, plain = cap_core.load_model(name, device="cpu"), oracle.plain_model(name)
    ids = model.tokenizer.encode(PROMPT).ids
    clean = engine(model, ids, (), [0])[0]
    own = plain(torch.tensor([ids])).logits[0, -1]
    assert (clean[0].softmax(-1) - own.softmax(-1)).abs().max() < 1e-3
    spans = tile([(1, 4)], len(ids))
    for variant in (PLAIN, Variant(site="attention-pattern")):
        expected = oracle.pooled_logits(plain, ids, spans, 5, "mean", variant)
        ours = engine(model, ids, spans, [5], variant)[0, 1]
        assert (ours.softmax(-1) - expected.softmax(-1)).abs().max() < 1e-3
        assert (ours.softmax(-1) - own.softmax(-1)).abs().max() > 3e-3


def test_real_gpt2_matches_transformer_lens(gpt2):
    from transformer_lens.model_bridge import TransformerBridge

    bridge = TransformerBridge.boot_transformers(DEFAULT_MODEL, device="cpu")
    ids = gpt2.tokenizer.encode(PROMPT).ids
    layers = [0, 3, 8, 11]
    words = cap_core.cap(gpt2, PROMPT, layer=0, start_token="off")
    for spans in (words.spans, [(0, 7), (7, len(ids))]):
        ours = engine(gpt2, ids, spans, layers)
        for row, layer in enumerate(layers):
            with torch.no_grad():
                [stream] = bridge(torch.tensor([ids]), stop_at_layer=layer)
                pooled = torch.stack([oracle.pool_by_hand(stream, spans, p) for p in PROTOCOLS])
                expected = bridge(pooled, start_at_layer=layer)[:, -1]
            assert (ours[row] - expected).abs().max() < 1e-3
            assert (ours[row, 0] - expected[1]).abs().max() > 1e-2  # max is not mean
    adopted = cap_core.load_model(bridge, device="cpu")
    assert cap_core.cap(adopted, PROMPT, layer=0, start_token="off") == words


def test_threads_sharing_a_model_get_their_own_results(tiny_model):
    def run(n):
        return cap_core.cap(tiny_model, f"{'dog_cat ' * (n % 5)}tea_{n} is", layer=n % 4)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(run, range(40))) == [run(n) for n in range(40)]


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_agrees_with_the_cpu(tiny_folders, device):
    if not getattr(torch, device).is_available():
        pytest.skip(f"no {device} device")
    for folder, variant in product(tiny_folders.values(), VARIANTS):
        here, there = (cap_core.load_model(folder, device=name) for name in ("cpu", device))
        arguments = IDS, tile([(2, 5)], len(IDS)), [0, 2], variant
        expected = engine(here, *arguments)
        torch.testing.assert_close(engine(there, *arguments).cpu(), expected, atol=1e-3, rtol=1e-3)
