import pytest
import torch
from scipy.stats import entropy

import cap_core
from cap_core import CapError
from cap_core.pooling.batches import score
from cap_core.pooling.prompt import target_token


def test_pooling_a_word_loses_the_copied_answer(gpt2):
    result = cap_core.cap(gpt2, 'knife_fight is a type of "', layer=3)
    assert result.tokens[:3] == ("knife", "_", "fight")
    assert result.spans[:2] == ((0, 3), (3, 4))
    assert result.clean[0].token == "fight" != result.pooled[0].token
    assert result == cap_core.cap(gpt2, 'knife_fight is a type of "', layer=3, spans=[(0, 3)])


def test_braces_and_the_end_marker_stay_text(gpt2):
    text = "{} {0} <|endoftext|>"
    assert 50256 not in gpt2.tokenizer.encode(text).ids
    assert "".join(cap_core.cap(gpt2, text, layer=11).tokens) == text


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
    ],
    ids=lambda value: str(value)[:20].encode(errors="replace").decode(),
)
def test_bad_input_names_its_cause(gpt2, prompt, options, message):
    with pytest.raises(CapError, match=message):
        cap_core.cap(gpt2, prompt, **{"layer": 0, **options})


def test_a_prompt_at_the_limit_runs(tiny_folders):
    model = cap_core.load_model(tiny_folders["gpt2"])
    assert len(cap_core.cap(model, " a" * 256, layer=0, level="phrase").tokens) == 256
    with pytest.raises(CapError, match="limit is 256"):
        cap_core.cap(model, " a" * 257, layer=0)


def test_an_answer_must_be_one_token(gpt2):
    assert gpt2.tokenizer.decode(target_token(gpt2, "The capital is", "Paris")) == " Paris"
    with pytest.raises(CapError, match="not a single token"):
        target_token(gpt2, 'a type of "', "antidisestablishment")


def test_scores_against_scipy():
    clean, pooled = torch.tensor([0.5, 0.3, 0.2]), torch.tensor([0.1, 0.2, 0.7])
    [scores] = score(pooled.log()[None, None] + 4, clean.log()[None], [(0, 1)])
    assert (scores.prediction, scores.target_rank) == ([2], [2])
    assert scores.target_probability == pytest.approx([0.2])
    assert scores.kl == pytest.approx([entropy(clean, pooled)], rel=1e-5)
