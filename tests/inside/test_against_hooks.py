"""Each instrument against plain hooks, on a tiny model of every family."""

import architectures
import inside_oracle
import numpy as np
import oracle
import pytest
import transformers

import cap_core
from cap_core.inside import frames, merges
from cap_core.inside.meaning import CandidateQuery, score_candidates

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")

PROMPT = "the knife fight is a type of tea"
SPAN = "knife fight is"
FRAME = "cat is a king of {} is"


@pytest.fixture
def plain(tiny_model, tiny_folders):
    return oracle.plain_model(tiny_folders[tiny_model.module.config.model_type])


def tokens_of(model, text):
    return model.tokenizer.framed("on").encode(text)


def positions_of(tokens, words):
    start = tokens.text.index(words)
    return range(*tokens.covering((start, start + len(words))))


def added_by(model, text, ending):
    return tokens_of(model, text + ending).ids[len(tokens_of(model, text)) :]


def test_a_merge_layer_is_the_lowest_from_which_the_cost_stays_within_the_limit(
    tiny_model, plain, monkeypatch
):
    ids = tokens_of(tiny_model, PROMPT).ids
    costs = np.array(inside_oracle.hiding_costs(plain, ids))
    ordered = np.sort(costs.ravel())
    seen = set()
    for rank in (len(ordered) // 4, len(ordered) // 2, len(ordered) - 3):
        limit = ordered[rank : rank + 2].mean()  # a random model's costs are far above 0.01
        monkeypatch.setattr(merges, "COST_LIMIT", limit)
        expected = [min(m for m in range(5) if (own[m:] <= limit).all()) for own in costs]
        assert list(cap_core.merges(tiny_model, PROMPT).layers) == expected
        chosen = [(merges.continued(tiny_model, ids), at) for at in (len(ids) - 2, 1)]
        assert merges.merge_layers(tiny_model, chosen) == [expected[-1], expected[0]]
        seen.update(expected)
    assert len(seen) >= 4


@pytest.mark.parametrize("protocol", ["last", "mean"])
def test_readings_and_candidates_come_from_the_patched_frame(tiny_model, plain, protocol):
    tokens, filled = tokens_of(tiny_model, PROMPT), FRAME.format("x")
    frame, streams = tokens_of(tiny_model, filled), inside_oracle.forward(plain, tokens.ids)[1]
    candidates = ["dog", "a type of fish"]
    result = cap_core.meaning(
        tiny_model, PROMPT, SPAN, protocol=protocol, frame=FRAME, candidates=candidates
    )

    assert [reading.layer for reading in result.layers] == [0, 1, 2, 3]
    for reading, stream in zip(result.layers, streams, strict=True):
        vectors = stream[list(positions_of(tokens, SPAN))]
        vector = vectors[-1] if protocol == "last" else vectors.mean(0)
        patch = (reading.layer, positions_of(frame, "x")[-1], vector)
        expected = {
            each: inside_oracle.log_probability(
                plain, frame.ids, added_by(tiny_model, filled, f" {each}"), patch=patch
            )
            for each in candidates
        }
        assert reading.log_probabilities == pytest.approx(expected, abs=2e-3)
        written = inside_oracle.greedy(plain, frame.ids, frames.MAX_READING_TOKENS, patch)
        assert tiny_model.tokenizer.decode(*written).strip().startswith(reading.written)
        assert (reading.text, reading.readable) == (None, False)  # as the model is random
    assert any(reading.written for reading in result.layers)

    query = CandidateQuery(PROMPT, SPAN, candidates)
    [scores] = score_candidates(tiny_model, [query], ["max", protocol], [FRAME], [1, 3])
    shown = [list(result.layers[layer].log_probabilities.values()) for layer in (1, 3)]
    assert scores[0, 1] == pytest.approx(np.array(shown), abs=2e-3)


@pytest.mark.parametrize(("span", "layer"), [(SPAN, 3), ("type of tea", 4)])
def test_each_head_and_mlp_is_cut_alone(tiny_model, plain, span, layer):
    tokens, answer = tokens_of(tiny_model, PROMPT), added_by(tiny_model, PROMPT, " dog is")
    uncut, all_cut, heads, mlps = inside_oracle.head_changes(
        plain, tokens.ids, positions_of(tokens, span), answer, layer
    )
    result = cap_core.heads(tiny_model, PROMPT, span, answer=" dog is", layer=layer)

    assert max(map(abs, heads.values())) > 0.05
    assert result.uncut_log_probability == pytest.approx(uncut, abs=2e-3)
    assert result.all_cut_change == pytest.approx(all_cut, abs=2e-3)
    assert {(h.layer, h.head): h.change for h in result.heads} == pytest.approx(heads, abs=2e-3)
    assert [mlp.change for mlp in result.mlps] == pytest.approx(mlps, abs=2e-3)


def test_a_model_that_is_run_natively_gives_the_same(tiny_folders):
    packed = cap_core.load_model(tiny_folders["llama"], device="cpu")

    def numbers(model):
        meaning = cap_core.meaning(model, PROMPT, SPAN, frame=FRAME, candidates="a dog")
        heads = cap_core.heads(model, PROMPT, SPAN, layer=2)
        return [
            *cap_core.merges(model, PROMPT).layers,
            *(reading.log_probabilities["a dog"] for reading in meaning.layers),
            *(part.change for part in (*heads.heads, *heads.mlps)),
        ]

    assert numbers(packed.natively()) == pytest.approx(numbers(packed), abs=2e-3)


def test_a_decoder_without_attention_can_be_read_but_has_no_merges_or_heads(tiny_folders):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_folders["gpt2"])
    model = cap_core.load_model(architectures.build("mamba"), tokenizer=tokenizer, device="cpu")
    assert len(cap_core.meaning(model, PROMPT, SPAN, frame=FRAME).layers) == 4
    with pytest.raises(cap_core.CapError, match="attention"):
        cap_core.merges(model, PROMPT)
    with pytest.raises(cap_core.CapError, match="attention"):
        cap_core.heads(model, PROMPT, SPAN)
