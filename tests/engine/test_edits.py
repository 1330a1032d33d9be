"""Each edit and read against plain hooks, in every way that a model can be run."""

import copy
from functools import cache
from typing import NamedTuple

import architectures
import hooked
import oracle
import pytest
import tiny
import torch

from cap_core import CapError
from cap_core.engine.edits import CutHeads, Delete, Hide, Patch, Pool, ReplaceMlp
from cap_core.engine.reads import Answer, Greedy, Logits, MlpOutputs, NextTokens, Vectors
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.engine.variants import Variant
from cap_core.models.language_model import LanguageModel
from cap_core.models.packed import ByParts
from cap_core.models.whole_blocks import WholeBlocks
from cap_core.text.tokens import tile

IDS = tuple(range(20, 29))
EVERY = tuple(range(len(IDS)))
VECTOR = torch.randn(32, generator=torch.Generator().manual_seed(0)) * 3
WAYS = {
    "gpt2": ByParts,  # learned positions
    "gpt_neox": ByParts,  # parallel blocks
    "gemma2": ByParts,  # sliding windows, capped scores, a norm after the MLP
    "llama": ByParts,
    "mistral": WholeBlocks,  # sliding windows
    "opt": WholeBlocks,  # learned positions
    "phi": WholeBlocks,  # parallel blocks
    "gpt_neo": type(None),  # sliding windows, learned positions
    "gptj": type(None),  # parallel blocks
}


class Subject(NamedTuple):
    model: LanguageModel
    plain: torch.nn.Module

    def read(self, edits, *reads, ids=IDS):
        [found] = Engine(self.model).run([Run(ids, tuple(edits), reads)])
        return found if len(reads) > 1 else found[0]

    def check(self, edits, **plainly):
        """The edits give what the hooks give, and that is not what no edit gives."""
        expected = hooked.run(self.plain, IDS, **plainly).logits
        assert_close(self.read(edits, Logits(EVERY)), expected)
        assert (expected - hooked.run(self.plain, IDS).logits).abs().max() > 0.02


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4)


@cache
def loaded(model_type):
    """Families that allow it share each key among two heads."""
    module = architectures.build(model_type, grouped=True)
    plain = copy.deepcopy(module)
    plain.set_attn_implementation("eager")
    return Subject(LanguageModel(module, tiny.masking_tokenizer(), model_type, "tiny", None), plain)


@pytest.fixture(params=[*WAYS, "gpt2 natively", "gemma2 natively", "mistral natively"])
def subject(request):
    model_type, _, natively = request.param.partition(" ")
    model, plain = loaded(model_type)
    assert isinstance(model.packed, WAYS[model_type])
    return Subject(model.natively() if natively else model, plain)


@pytest.mark.parametrize(("layer", "positions"), [(0, (3,)), (2, (0, 4, 5)), (3, (7,))])
def test_hiding(subject, layer, positions):
    subject.check([Hide(layer, positions)], blocks=hooked.hiding(positions, layer, len(IDS)))


def test_hiding_a_token_equals_deleting_it_with_the_original_positions():
    llama = loaded("llama")
    deletion = Delete(1, (3,), Variant(positions="original"))
    assert_close(
        llama.read([deletion], Logits((4, 8))), llama.read([Hide(1, (3,))], Logits((4, 8)))
    )


@pytest.mark.parametrize("layer", [0, 3])
def test_patching_the_stream_and_replacing_an_mlp(subject, layer):
    subject.check([Patch(layer, 4, VECTOR)], patches=[(layer, 4, VECTOR)])
    subject.check([ReplaceMlp(layer, 4, VECTOR)], replacements=[(layer, 4, VECTOR)])


@pytest.mark.parametrize(("layer", "heads"), [(0, (0, 3)), (1, (2,)), (3, (0, 1, 2, 3))])
def test_cutting_heads(subject, layer, heads):
    """Position 5 is a query and a key, and still attends to itself."""
    pairs = [(5, 3), (5, 4), (6, 3), (6, 4), (6, 5)]
    blocks = [(layer, head, *pair) for head in heads for pair in pairs]
    subject.check([CutHeads(layer, heads, (5, 6), (3, 4, 5))], blocks=blocks)


def test_several_edits_and_the_vectors_that_they_lead_to(subject):
    edits = [Hide(2, (2, 3)), CutHeads(0, (1,), (4,), (3,)), ReplaceMlp(1, 6, VECTOR)]
    edits.append(Patch(2, 5, -VECTOR))
    blocks = [*hooked.hiding((2, 3), 2, len(IDS)), (0, 1, 4, 3)]
    expected = hooked.run(subject.plain, IDS, [(2, 5, -VECTOR)], [(1, 6, VECTOR)], blocks)
    streams = subject.read(edits, *(Vectors(layer, EVERY) for layer in range(5)))
    mlps = subject.read(edits, *(MlpOutputs(layer, EVERY) for layer in range(4)))
    assert_close(list(streams[:4]), expected.streams)
    assert_close(list(mlps), expected.mlps)
    assert_close(subject.model.logits(streams[4]), expected.logits)


def test_pooled_and_deleted_runs_are_read_at_the_original_positions(subject):
    spans = tile([(1, 4), (5, 7)], len(IDS))
    expected = oracle.with_two_hooks(subject.plain, IDS, spans, 1, "max")
    assert_close(
        subject.read([Pool(1, ((1, 4), (5, 7)), "max")], Logits((0, 3, 4, 6, 7, 8))), expected
    )
    left = [(at, at + 1) for at in (0, 1, 4, 5, 6, 7, 8)]
    expected = oracle.with_two_hooks(subject.plain, IDS, left, 2, "last")
    assert_close(subject.read([Delete(2, (2, 3))], Logits((1, 4, 8))), expected[[1, 2, 6]])


def test_an_edit_after_pooling_names_a_span_by_its_last_token(subject):
    """Hiding a pooled span makes what it held irrelevant."""
    edits = [Pool(0, ((2, 5),)), Hide(0, (4,))]
    other = (*IDS[:2], 7, 8, 9, *IDS[5:])
    assert_close(subject.read(edits, Logits()), subject.read(edits, Logits(), ids=other))
    pooled = [subject.read(edits[:1], Logits((5,)), ids=ids) for ids in (IDS, other)]
    assert not torch.allclose(*pooled, atol=0.02)


def test_scores_of_answers_and_of_the_prompts_own_tokens(subject):
    def log_probabilities(ids, **edits):
        return hooked.run(subject.plain, ids, **edits).logits.log_softmax(-1)

    patch = {"patches": [(1, 4, VECTOR)]}
    clean, edited = log_probabilities(IDS), log_probabilities((*IDS, 40, 41), **patch)
    kl = (clean.exp() * (clean - edited[: len(IDS)])).sum(-1)
    target = float(edited[[8, 9, 10], [40, 41, 42]].sum())
    foil = float(log_probabilities((*IDS, 50), **patch)[[8, 9], [50, 51]].sum())

    reads = Answer((40, 41, 42), (50, 51)), NextTokens((2, 4, 7))
    pair, by_position = subject.read([Patch(1, 4, VECTOR)], *reads)
    expected = pytest.approx([target, target - foil, float(kl[8])], abs=1e-3)
    assert [pair.log_probability, pair.margin, pair.kl] == expected
    assert pair.correct == (target > foil)
    for position, score in zip((2, 4, 7), by_position, strict=True):
        own = edited[position, IDS[position + 1]]
        expected = pytest.approx([float(own), float(kl[position])], abs=1e-3)
        assert [score.log_probability, score.kl] == expected
        assert score.rank == 1 + (edited[position] > own).sum()
        assert score.prediction == (edited[position].argmax(),)


def test_greedy_text_is_what_running_afresh_for_each_token_gives(subject):
    def patched(ids):
        blocks = hooked.hiding((7,), 3, len(ids))
        return hooked.run(subject.plain, ids, [(1, 8, VECTOR)], blocks=blocks).logits

    def pooled(ids):
        return oracle.with_two_hooks(subject.plain, ids, tile([(5, 8)], len(ids)), 2, "sum")

    greedy = (Greedy(4, stop_at_end=False),)
    edits = [(Patch(1, 8, VECTOR), Hide(3, (7,))), (Pool(2, ((5, 8),), "sum"),)]
    found = Engine(subject.model).run(Run(IDS, own, greedy) for own in edits)
    for logits_after, (written,) in zip((patched, pooled), found, strict=True):
        assert written == tuple(logits_after(IDS + written[:3])[-4:].argmax(-1).tolist())


def test_greedy_text_stops_where_it_is_told_to(monkeypatch):
    llama = loaded("llama")
    tokenizer = llama.model.tokenizer
    whole = llama.read([], Greedy(6, stop_at_end=False))
    n = next(n for n in range(1, 6) if whole[n] not in whole[:n])
    assert llama.read([], Greedy(6, until=tokenizer.decode(*whole[: n + 1]))) == whole[: n + 1]
    monkeypatch.setattr(tokenizer, "end_ids", {whole[n]})
    assert llama.read([], Greedy(6), Greedy(6, stop_at_end=False)) == (whole[:n], whole)


def test_a_run_leaves_nothing_on_the_model(subject):
    def state():
        parts = subject.model.module.modules()
        return [(sorted(vars(part)), list(part.children())) for part in parts]

    before, config = state(), subject.model.module.config
    attention = config._attn_implementation
    subject.read([Hide(1, (2,)), ReplaceMlp(2, 3, VECTOR)], Greedy(2), MlpOutputs(0, (1,)))
    assert (state(), config._attn_implementation) == (before, attention)
    assert not subject.model.hooked


def test_edits_and_a_users_own_hooks_act_together():
    model, plain = loaded("llama")
    mlp = oracle.blocks_of(model.module)[1].mlp
    with mlp.register_forward_hook(lambda _, x, y: 0 * y):
        silenced = [(1, position, 0 * VECTOR) for position in EVERY]
        blocks = hooked.hiding((3,), 0, len(IDS))
        Subject(model, plain).check([Hide(0, (3,))], replacements=silenced, blocks=blocks)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model_type", "edit", "reason"),
    [
        ("bert", Hide(1, (2,)), "it is not a decoder"),
        ("mamba", Hide(1, (2,)), "do not meet only in attention"),
        ("jamba", CutHeads(1, (0,), (3,), (2,)), "do not meet only in attention"),
        ("mpt", Hide(1, (2,)), "takes a mask for each head"),
        ("bloom", ReplaceMlp(1, 2, VECTOR), "no MLP whose output stands apart"),
        ("mamba", ReplaceMlp(1, 2, VECTOR), "no MLP whose output stands apart"),
        ("mistral", Pool(1, ((1, 3),), "max", Variant(site="mlp-output")), "is not offered"),
    ],
)
def test_a_model_that_cannot_take_an_edit_is_refused(model_type, edit, reason):
    module = architectures.build(model_type)
    model = LanguageModel(module, tiny.masking_tokenizer(), model_type, "tiny", None)
    with pytest.raises(CapError, match=reason):
        Engine(model).run([Run(IDS, (edit,), (Logits(),))])
    with pytest.raises(CapError, match=reason):
        Engine(model).check([edit])


@pytest.mark.parametrize(
    ("edits", "read", "message"),
    [
        ([Hide(4, (2,))], Logits(), "Layer 4 is out of range"),
        ([Hide(1, (9,))], Logits(), "position, from 0 to 8"),
        ([Hide(1, ())], Logits(), "at least one position"),
        ([Patch(1, -1, VECTOR)], Logits(), "position, from 0 to 8"),
        ([Patch(1, 1, VECTOR[:1])], Logits(), r"have the shape \[32\]"),
        ([CutHeads(1, (4,), (3,), (2,))], Logits(), "head, from 0 to 3"),
        ([Pool(1, ((7, 11),))], Answer((5, 6, 7)), "end ≤ 9"),
        ([Pool(1, ((1, 4),))], Logits((2,)), "no vector at position 2"),
        ([Pool(1, ((1, 4),)), Patch(2, 2, VECTOR)], Logits(), "no vector at position 2"),
        ([Pool(2, ((1, 4),)), Hide(1, (5,))], Logits(), "before its other edits"),
        ([Delete(1, (8,))], Answer((5,)), "no vector at position 8"),
        ([], NextTokens((8,)), "position, from 0 to 7"),
        ([], MlpOutputs(4, (1,)), "Layer 4 is out of range"),
        ([], Greedy(60), "new text"),
    ],
)
def test_a_run_that_would_mean_nothing_is_refused(edits, read, message):
    model, plain = loaded("gpt2")
    for way in (model, model.natively()):
        with pytest.raises(CapError, match=message):
            Subject(way, plain).read(edits, read)
