"""A start token goes first where a pooled span of the user's own prompt would hold position 0."""

import json

import oracle
import pytest
import transformers

import cap_core
from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.pooling.options import CapSettings
from cap_core.pooling.start_token import START_ADDED, typed_ranges
from cap_core.text.tokens import tile

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
PROMPT, START = "Tiger Woods plays the sport of", "<|endoftext|>"


def pooled_text(result):
    return ["".join(result.tokens[a:b]).strip() for a, b in result.spans if b - a > 1]


@pytest.mark.parametrize("spans", ["Tiger Woods", [(0, 3)]])
def test_a_span_at_position_0_is_pooled_after_a_start_token(gpt2, spans):
    with listening() as heard:
        result = cap_core.cap(gpt2, PROMPT, layer=6, spans=spans, answer=" golf")
    ids = (50256, *gpt2.tokenizer.encode(PROMPT).ids)
    logits = oracle.with_two_hooks(gpt2.module, ids, tile([(1, 4)], len(ids)), 6, "mean")
    expected = float(logits[-1].log_softmax(-1)[result.answer.token_ids[0]])
    assert result.answer.pooled_log_probability == pytest.approx(expected, abs=1e-3)
    assert (result.tokens[0], pooled_text(result)) == (START, ["Tiger Woods"])
    assert heard == [(START_ADDED, False)]
    assert "start token was put first" in result._repr_html_()


def test_the_false_drop_is_gone_unless_the_tokenizers_rule_is_asked_for(gpt2):
    prompt, options = "Michael Jordan is famous for playing", {"layer": 6, "spans": [(0, 2)]}
    ours = cap_core.cap(gpt2, prompt, **options)
    with listening() as heard:
        theirs = cap_core.cap(gpt2, prompt, start_token="tokenizer", **options)
    assert ours.pooled[0].token == ours.clean[0].token
    assert theirs.tokens[0] == "Michael" and theirs.notes is None
    assert [told.is_warning and "holds position 0" in told.text for told in heard] == [True]


@pytest.mark.parametrize(
    ("prompt", "options", "started"),
    [
        (PROMPT, {}, True),  # Tiger is two tokens
        (PROMPT, {"spans": "the sport"}, False),
        ("The Eiffel Tower stands in", {}, False),
        ("The Eiffel Tower stands in", {"level": "phrase"}, True),
        (PROMPT, {"start_token": "off"}, False),
        ("knife_fight", {"task": "hp"}, False),
        ("knife_fight", {"task": "hp", "start_token": "auto"}, True),
    ],
)
def test_it_is_added_only_where_it_is_needed(gpt2, prompt, options, started):
    assert (cap_core.cap(gpt2, prompt, layer=0, **options).tokens[0] == START) == started


def test_ranges_name_the_same_words_whatever_comes_first(gpt2, tiny_folders):
    llama = cap_core.load_model(tiny_folders["llama"], device="cpu")  # it adds its own start token
    for model in (gpt2, llama):
        for start_token in ("auto", "on", "off"):
            result = cap_core.cap(
                model, "a dog is", layer=0, spans=[(0, 2)], start_token=start_token
            )
            assert pooled_text(result) == ["a dog"]
    assert cap_core.cap(llama, "a dog is", layer=0, spans=[(0, 2)]).notes is None
    with pytest.raises(CapError, match="end ≤ 3"):
        cap_core.cap(llama, "a dog is", layer=0, spans=[(2, 4)])

    tokens = llama.tokenizer.encode("a dog is")
    assert typed_ranges([(1, 3)], tokens, CapSettings()) == "0:2"
    assert typed_ranges([(1, 3)], tokens, CapSettings(start_token="tokenizer")) == "1:3"
    counted = cap_core.cap(llama, "a dog is", layer=0, spans=[(1, 3)], start_token="tokenizer")
    assert pooled_text(counted) == ["a dog"]


def test_a_model_with_no_start_token_is_run_without_and_warned_of(tiny_folders):
    module = oracle.plain_model(tiny_folders["gpt2"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_folders["gpt2"])
    module.config.bos_token_id = module.generation_config.bos_token_id = tokenizer.bos_token = None
    model = cap_core.load_model(module, tokenizer=tokenizer)
    with listening() as heard:
        result = cap_core.cap(model, "a dog is a", layer=0, spans="a dog")
    assert result.spans[0][1] > 1
    [warning] = [told.text for told in heard if told.is_warning]
    assert "holds position 0" in warning and "start" not in warning


def test_a_start_token_is_suggested_if_the_model_has_one(gpt2):
    with listening() as heard:
        cap_core.cap(gpt2, "a dog is a", layer=0, spans="a dog", start_token="off")
    assert heard[0].text.endswith("Or add --start-token on.")


def test_the_command_says_so(cli):
    status, out, err = cli("cap", PROMPT, "--spans", "0:3", "--json")
    assert (status, json.loads(out)["spans"][:2]) == (0, [[0, 1], [1, 4]])
    assert START_ADDED in err and "Warning" not in err
