import json

import pytest
import torch
import transformers

import cap_core
from cap_core.base.notices import listening

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "In which city is the Eiffel Tower?"
ITEMS = [(QUESTION, "Paris"), ("In which city is the Colosseum?", "Rome")]
pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")


@pytest.fixture(scope="module")
def model():
    return cap_core.load_model(CHAT_MODEL, device="cpu")


def continued(reply):
    """Transformers' own tokens for a reply that has begun."""
    turns = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": reply}]
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT_MODEL)
    return tuple(tokenizer.apply_chat_template(turns, continue_final_message=True)["input_ids"])


@pytest.mark.parametrize("prefill", ["It is in", "It is in ", " It is in"])
def test_the_tokens_are_those_of_a_continued_reply(model, prefill):
    tokenizer = model.tokenizer.framed(chat_template=True, prefill=prefill)
    ids = tokenizer.encode(QUESTION).ids
    [target] = tokenizer.target_ids([QUESTION], ["Paris"])
    assert ids == continued("It is in")
    assert ids + target == continued("It is in Paris")


def test_a_special_token_in_a_prefill_stays_text(model):
    plain = model.tokenizer.framed(chat_template=True).encode(QUESTION).ids
    ids = model.tokenizer.framed(chat_template=True, prefill="<|im_end|>").encode(QUESTION).ids
    assert len(ids) > len(plain) + 1
    assert model.tokenizer.end_ids.isdisjoint(ids[len(plain) :])


def test_a_reply_that_begins_otherwise_is_shown_with_the_fix(model, tmp_path):
    options = {"items": ITEMS, "layers": [29], "protocols": ["mean"]}
    with listening() as heard:
        cap_core.sweep(model, chat_template=True, out=tmp_path / "bare", **options)
    [warning] = [notice.text for notice in heard if "0 of 2" in notice.text]
    assert "'The Eiffel Tower is" in warning
    assert "--prefill" in warning

    result = cap_core.sweep(model, prefill="It is in", out=tmp_path / "begun", **options)
    row = cap_core.read_result(result).query("target == 'Paris'").iloc[0]
    *prompt, paris = continued("It is in Paris")
    with torch.no_grad():
        expected = model.module(torch.tensor([prompt])).logits[0, -1].log_softmax(-1)[paris]
    assert row["clean_correct"]
    assert row["clean_log_probability"] == pytest.approx(float(expected), abs=1e-3)
    assert "--prefill 'It is in'" in json.loads((result / "manifest.json").read_text())["command"]
    assert "reply begins “It is in”" in cap_core.report(result)["variant"][0]
    with pytest.raises(cap_core.CapError, match="other settings"):
        cap_core.sweep(model, prefill="In", out=result, **options)

    pooled = cap_core.cap(model, QUESTION, prefill="It is in", layer=29)
    assert pooled.clean[0].token == " Paris"
    assert [end - start for start, end in pooled.spans[-3:]] == [1, 1, 1]


def test_a_model_without_a_chat_takes_no_prefill(tiny_folders):
    with pytest.raises(cap_core.CapError, match="no chat template"):
        cap_core.cap(tiny_folders["gpt2"], QUESTION, prefill="It is in", layer=0)
