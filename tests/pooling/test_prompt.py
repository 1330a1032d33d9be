import json

import oracle
import pytest
import torch
from scipy.stats import entropy

import cap_core
from cap_core import CapError
from cap_core.engine.scoring import measure
from cap_core.text.tokens import tile


def test_pooling_a_word_loses_the_copied_answer(gpt2):
    result = cap_core.cap(gpt2, "knife_fight", task="hp", layer=3)
    assert result.tokens[:3] == ("knife", "_", "fight")
    assert result.spans[:2] == ((0, 3), (3, 4))
    assert result.clean[0].token == "fight" != result.pooled[0].token
    assert result == cap_core.cap(gpt2, "knife_fight", task="hp", layer=3, spans=[(0, 3)])


def test_braces_and_the_end_marker_stay_text(gpt2):
    text = "{} {0} <|endoftext|>"
    assert 50256 not in gpt2.tokenizer.encode(text).ids
    assert "".join(cap_core.cap(gpt2, text, layer=11, start_token="off").tokens) == text


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        ("", {}, "empty"),
        (" \n\t", {}, "empty"),
        ("x" * 20_001, {}, "20,001 characters, and the limit is 20,000"),
        (" a" * 1025, {}, "1,025 tokens, and the limit is 1,024"),
        ("a\udcff", {}, "Character 2 .* not valid Unicode"),
        ("a", {"layer": 12}, "0 to 11"),
        ("a", {"layer": -1}, "0 to 11"),
        ("a", {"protocol": "maen"}, "max, mean, sum, last, first"),
        ("a", {"level": "clause"}, "word, phrase"),
        ("a", {"depth": 0}, "depth: give at least 1, not 0"),
        ("a", {"top": 0}, "at least 1"),
        ("a", {"generate": 101}, "At most 100"),
        ("a", {"answer": ""}, "must be one text"),
        ("a", {"answer": " a" * 1025}, "prompt with its answer has 1,025 tokens"),
        ("a b", {"spans": ["c"]}, "not in the prompt"),
        ("a b a", {"spans": ["a"]}, "2 times"),
        ("a b c", {"spans": [(0, 2)], "protocol": lambda v: v}, "must return one tensor"),
    ],
    ids=lambda value: str(value)[:20].encode(errors="replace").decode(),
)
def test_bad_input_names_its_cause(gpt2, prompt, options, message):
    with pytest.raises(CapError, match=message):
        cap_core.cap(gpt2, prompt, **{"layer": 0, **options})


def test_a_prompt_at_the_limit_runs(tiny_folders):
    model = cap_core.load_model(tiny_folders["gpt2"])
    assert len(cap_core.cap(model, " a" * 255, layer=0, level="phrase").tokens) == 256
    with pytest.raises(CapError, match="limit is 256"):
        cap_core.cap(model, " a" * 257, layer=0)


TOWER = "The Eiffel Tower stands in the city of"


def test_an_answer_and_greedy_text_against_two_hooks(gpt2, cli):
    arguments = "--spans", '"Eiffel Tower"', "--layer", 1, "--answer", " Paris, France", "--json"
    status, out, _ = cli("cap", TOWER, *arguments, "--generate", 3)
    found, prompt = json.loads(out), gpt2.tokenizer.encode(TOWER).ids
    assert (status, found["answer"]["token_ids"]) == (0, [6342, 11, 4881])
    for run, spans in (("clean", []), ("pooled", [(1, 5)])):

        def logits(more, spans=spans):
            ids = (*prompt, *more)
            return oracle.with_two_hooks(gpt2.module, ids, tile(spans, len(ids)), 1, "mean")

        expected = logits([6342, 11])[-3:].log_softmax(-1)[[0, 1, 2], [6342, 11, 4881]].sum()
        assert found["answer"][f"{run}_log_probability"] == pytest.approx(float(expected), abs=1e-3)
        written = []
        for _ in range(3):
            written.append(int(logits(written)[-1].argmax()))
        assert found[f"{run}_text"] == gpt2.tokenizer.decode(*written)
    assert found["clean_text"] != found["pooled_text"]
    assert cap_core.cap(gpt2, TOWER, layer=1, answer="Paris").answer.token_ids != (6342,)
    plain = json.loads(cli("cap", TOWER, "--json")[1])
    assert list(plain) == ["tokens", "spans", "clean", "pooled"]


@pytest.mark.parametrize(
    "typed",
    ["1:5,7:9", "Eiffel Tower | the city", '"Eiffel Tower", "the city"', "“Eiffel Tower” 7:9"],
)
def test_spans_as_words_or_ranges(typed, gpt2, cli, monkeypatch):
    monkeypatch.setattr("cap_core.models.loading.load_named", lambda *_: gpt2)
    found = json.loads(cli("cap", TOWER, "--spans", typed, "--json")[1])
    assert [span for span in found["spans"] if span[1] - span[0] > 1] == [[1, 5], [7, 9]]


def test_states_a_function_as_protocol_and_the_lens(gpt2):
    options = {"layer": 4, "spans": ["Eiffel Tower"], "states": True}
    result = cap_core.cap(gpt2, TOWER, protocol=lambda v: v.amax(0), **options)
    states = result.states
    assert result.pooled == cap_core.cap(gpt2, TOWER, protocol="max", **options).pooled
    ids = torch.tensor([gpt2.tokenizer.encode(TOWER).ids])
    own = oracle.plain_model(gpt2.info.name)(ids, output_hidden_states=True)
    torch.testing.assert_close(states.clean[4], own.hidden_states[4][0], atol=1e-2, rtol=1e-4)
    torch.testing.assert_close(states.clean_logits, own.logits[0, -1], atol=1e-2, rtol=0)
    assert [len(stream) for stream in states.pooled] == [10] * 4 + [7] * 9
    assert states.pooled[4][1].equal(states.clean[4][1:5].amax(0))
    assert int(states.pooled_logits.argmax()) == result.pooled[0].token_id
    assert states.lens("Eiffel Tower").equals(states.lens(1))
    clean, pooled = states.lens(-1).tail(2).itertuples()
    assert (clean.token, pooled.token) == (result.clean[0].token, result.pooled[0].token)
    assert pooled.probability == pytest.approx(result.pooled[0].probability, abs=1e-4)


def test_a_result_draws_itself_and_text_stays_text(gpt2):
    html = cap_core.cap(gpt2, "<script>alert(1)</script> <b>", layer=0, generate=2)._repr_html_()
    assert "<script" not in html and "<b>" not in html
    assert "&lt;|script|&gt;" in html and "Greedy text" in html


def test_scores_against_scipy():
    clean, pooled = torch.tensor([0.4, 0.4, 0.2]), torch.tensor([0.1, 0.2, 0.7])
    logits = torch.stack([clean.log(), pooled.log() + 4])
    top, log_probabilities, rank, kl = measure(logits, torch.tensor([1, 1]), [0, 0])
    assert (top.tolist(), rank.tolist()) == ([0, 2], [1, 2])
    torch.testing.assert_close(log_probabilities.exp(), torch.tensor([0.4, 0.2]))
    assert kl.tolist() == pytest.approx([0, entropy(clean, pooled)], rel=1e-5)
