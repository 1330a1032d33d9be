"""Runs share their work, and sharing changes no result."""

from dataclasses import dataclass

import architectures
import pytest
import tiny
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from cap_core.engine.edits import CutHeads, Delete, Hide, Patch, Pool, ReplaceMlp, VectorEdit
from cap_core.engine.reads import Answer, Greedy, Logits, MlpOutputs, Score, Vectors
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.engine.variants import PLAIN, SITES, Variant
from cap_core.models.language_model import LanguageModel
from cap_core.text.tokens import spans_from_ends

VECTOR = torch.randn(32, generator=torch.Generator().manual_seed(0))
VARIANTS = [PLAIN, Variant(broadcast=True), Variant(positions="original", norm_preserving=True)]
AT_SITES = [Variant(site=site, broadcast=both) for site in SITES for both in (False, True)]
IDS = (4, 5, 6, 7, 8, 9)


@pytest.fixture(scope="module", params=["gemma2", "mistral"])
def model(request):
    """One that is run part by part, and one whose blocks are run whole."""
    module = architectures.build(request.param, grouped=True)
    return LanguageModel(module, tiny.masking_tokenizer(), request.param, "tiny", None)


@st.composite
def runs(draw, variants):
    """Few distinct tokens, so that prompts often share a beginning or contain one another."""
    ids = tuple(draw(st.lists(st.integers(5, 6), min_size=2, max_size=8)))
    n, layer = len(ids), draw(st.integers(0, 2))
    spans = spans_from_ends(sorted(draw(st.sets(st.integers(1, n))) | {n}))
    pool = Pool(
        layer, spans, draw(st.sampled_from(["max", "mean"])), draw(st.sampled_from(variants))
    )
    first = draw(st.sampled_from([(), (pool,), (pool,), (Delete(layer, (0,)),)]))

    positions = st.sampled_from([end - 1 for _, end in spans if end > 1])
    layers = st.integers(layer + 1 if first else 0, 3)
    edits = st.one_of(
        st.builds(Hide, layers, st.tuples(positions)),
        st.builds(Patch, layers, positions, st.just(VECTOR)),
        st.builds(ReplaceMlp, layers, positions, st.just(VECTOR)),
        st.builds(CutHeads, layers, st.just((1,)), st.tuples(positions), st.just((0, 1))),
    )
    tokens = st.lists(st.integers(5, 7), min_size=1, max_size=3).map(tuple)
    reads = st.one_of(
        st.builds(Answer, tokens, st.just(()) | tokens),
        st.builds(Logits, st.tuples(positions)),
        st.builds(Vectors, st.integers(0, 4), st.tuples(positions, positions)),
        st.builds(MlpOutputs, st.integers(0, 3), st.tuples(positions)),
        st.just(Greedy(3)),
    )
    later = draw(st.lists(edits, max_size=2))
    return Run(ids, (*first, *later), tuple(draw(st.lists(reads, min_size=1, max_size=2))))


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        if isinstance(ours, Score):
            assert (ours.prediction, ours.correct) == (theirs.prediction, theirs.correct)
            ours, theirs = ([s.log_probability, s.margin or 0.0, s.kl] for s in (ours, theirs))
        torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=1e-4)


@settings(max_examples=25)
@given(st.data())
def test_a_batch_and_a_cache_give_what_each_run_gives_alone(model, data):
    """Alone, a run is the model's own forward pass, unless it pools at a site."""
    at_sites = model.info.family == "Gemma 2" and data.draw(st.booleans())
    asked = data.draw(st.lists(runs(AT_SITES if at_sites else VARIANTS), min_size=2, max_size=7))
    alone = [Engine(model if at_sites else model.natively()).run([run])[0] for run in asked]
    engine = Engine(
        model if at_sites else data.draw(st.sampled_from([model, model, model.natively()])),
        keep=data.draw(st.sampled_from([[], [asked[0].ids], [(5, 6, 5), (6, 6)]])),
        remember=data.draw(st.booleans()),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model.batches, "tokens", data.draw(st.sampled_from([7, 40, 4096])))
        found = engine.run(asked[:2]) + engine.run(asked)
    for ours, expected in zip(found, alone[:2] + alone, strict=True):
        assert_same(ours, expected)


@pytest.mark.parametrize("remember", [False, True])
def test_one_prompts_runs_may_fill_several_batches(model, monkeypatch, remember):
    asked = [
        Run(IDS, (Hide(layer, (at,)),), (Answer((7, 8)), Greedy(2)))
        for layer in range(4)
        for at in range(3)
    ]
    together = Engine(model).run(asked)
    monkeypatch.setattr(model.batches, "tokens", 8)
    batches = list(Engine(model, remember=remember).batches(asked))
    assert len(batches) > 1
    for ours, expected in zip((f for batch in batches for f in batch), together, strict=True):
        assert_same(ours, expected)


@pytest.fixture
def work(model, monkeypatch):
    """Gives how many vectors each block and the output head have computed since the last time."""
    counts = [0] * 5

    def count(number, method):
        def counted(vectors):
            counts[number] += vectors[..., 0].numel()
            return method(vectors)

        return counted

    for number, block in enumerate(model.module.model.layers):
        projection = block.self_attn.k_proj
        monkeypatch.setattr(projection, "forward", count(number, projection.forward))
    monkeypatch.setattr(model.packed, "logits", count(4, model.packed.logits))

    def since():
        found = list(counts)
        counts[:] = [0] * 5
        return found

    return since


def test_prompts_share_what_they_begin_with_and_end_where_they_are_read(model, work):
    Engine(model).run(Run(ids, (), (Logits(),)) for ids in [(4, 5, 6), (4, 5, 7), (4, 5)])
    assert work() == [4, 4, 4, 4, 3]
    Engine(model).run([Run(IDS, (), (Vectors(4, (1,)),))])
    assert work() == [2, 2, 2, 2, 0]


def test_an_edited_run_starts_at_its_first_edited_block_and_position(model, work):
    pooled = Run(IDS, (Pool(1, ((2, 5),)),), (Answer((8,)),))  # two vectors of its own
    hidden = Run(IDS, (Hide(3, (1,)),), (Logits((4,)),))  # three
    Engine(model).run([Run(IDS, (), (Answer((8,)),)), pooled, hidden])
    assert work() == [6, 6 + 2, 6 + 2, 6 + 2 + 3, 3]


def test_a_kept_prompt_is_run_once_for_all_calls(model, work):
    engine = Engine(model, keep=[IDS])
    engine.run([Run(IDS, (), (Logits(),))])
    assert work() == [6, 6, 6, 6, 1]
    for _ in range(2):
        engine.run([Run(IDS, (Hide(2, (1,)),), (Logits((3, 4)),))])
        assert work() == [0, 0, 3, 3, 2]
    engine.run([Run((*IDS[:4], 30), (), (Logits(),))])
    assert work() == [1, 1, 1, 1, 1]


def test_each_written_token_costs_one_vector_and_one_more_above_an_edit(model, work):
    Engine(model).run([Run(IDS, (Patch(2, 5, VECTOR),), (Greedy(4, stop_at_end=False),))])
    assert work() == [6 + 3, 6 + 3, 6 + 3 + 1 + 3, 6 + 3 + 1 + 3, 4]


def test_natively_an_edited_run_skips_the_blocks_below_its_edit(model, work):
    Engine(model.natively()).run([Run(IDS, (Pool(2, ((2, 5),)),), (Logits(),))])
    assert work()[:4] == [6, 6, 6 + 4, 6 + 4]


@dataclass(frozen=True)
class Scale(VectorEdit):
    """The example of docs/development.md."""

    layer: int
    positions: tuple[int, ...]
    factor: float
    part = "stream"

    def change(self, vector):
        return self.factor * vector


def test_a_new_edit_needs_only_its_own_class(model):
    [(vectors,)] = Engine(model).run([Run(IDS, (), (Vectors(1, (2, 4)),))])
    patches = (Patch(1, 2, -2 * vectors[0]), Patch(1, 4, -2 * vectors[1]))
    for way in (model, model.natively()):
        edits = [(Scale(1, (2, 4), -2.0),), patches, ()]
        scaled, patched, plain = Engine(way).run(Run(IDS, own, (Logits(),)) for own in edits)
        assert_same(scaled, patched)
        assert not torch.allclose(scaled[0], plain[0], atol=0.02)
