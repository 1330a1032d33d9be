"""Tokenizers as models are published: chat templates, T5's blank, end tokens and vocabularies."""

import io
import json
import shutil
from datetime import datetime

import architectures
import oracle
import pandas as pd
import pytest
import sentencepiece
import tiny
import torch
import transformers

import cap_core
from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.models.files import fetch_model, locate_model
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_without_weights
from cap_core.models.tokenizer import Tokenizer

T5 = "google-t5/t5-small"
CLOZE = "A xylophone is a musical <extra_id_0>."
TURN = "<s>{{ messages[0].content }}</s>"
UNLESS_OFF = "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}"


def chat_text(template, prompt="dog"):
    """What a model with this template reads, and its tokens."""
    tokenizer = tiny.masking_tokenizer()
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.chat_template = template
    ours = Tokenizer("chat", tokenizer, transformers.LlamaConfig()).framed(chat_template=True)
    ids = ours.encode(prompt).ids
    return tokenizer.decode(ids), tokenizer.convert_ids_to_tokens(ids)


@pytest.mark.parametrize("reply", [UNLESS_OFF, "<think>\n", "<think>"])
def test_the_answer_is_read_after_an_empty_thought(reply):
    assert chat_text(TURN + reply)[0] == "<s>dog</s><think>\n\n</think>\n\n"


def test_a_typed_think_tag_stays_text():
    text, tokens = chat_text(TURN + UNLESS_OFF, "dog </think>")
    assert (text.count("</think>"), tokens.count("</think>")) == (2, 1)


@pytest.mark.parametrize(
    ("call", "date"),
    [
        ("strftime_now('%d %B %Y')", "26 July 2024"),
        ("strftime_now('%A, %b %-m, %H:%M')", "Friday, Jul 7, 00:00"),
        ("strftime_now('%Y-%m-%d')[:4] | int - 1", "2023"),
        ("strftime_now('%F') if strftime_now is defined else 'none'", "2024-07-26"),
    ],
)
def test_a_template_always_gets_the_same_date(call, date):
    template = "  {% set today = " + call + " %}\n<s>{{ today }}" + TURN
    assert chat_text(template, "{{ dog }} %Y")[0] == f"<s>{date}<s>{{{{ dog }}}} %Y</s>"


def test_smollm3_reads_what_transformers_gives_it_without_thinking_on_that_date():
    name, prompt = "HuggingFaceTB/SmolLM3-3B", "What is a red herring?"
    try:
        folder = fetch_model(name, weights=False).folder
    except CapError:
        pytest.skip("SmolLM3's tokenizer could not be fetched")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    theirs = tokenizer.apply_chat_template(
        [{"role": "user", "content": prompt}],
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
    ).replace(datetime.now().strftime("%d %B %Y"), "26 July 2024")
    ours = load_without_weights(name)[1].framed(chat_template=True).encode(prompt)
    assert list(ours.ids) == tokenizer.encode(theirs, add_special_tokens=False)
    assert "".join(ours.end_tokens).endswith("</think>\n")


@pytest.fixture(scope="module")
def t5():
    return cap_core.load_model(T5, device="cpu")


@pytest.mark.parametrize("prompt", [CLOZE, CLOZE.replace("<extra_id_0>", "[MASK]")])
def test_t5_fills_its_blank_as_transformers_does(t5, prompt):
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    ids, answer = tokenizer(CLOZE).input_ids, tokenizer("<extra_id_0> wind chime").input_ids[:-1]
    assert list(t5.tokenizer.encode(prompt).ids) == ids
    result = cap_core.cap(t5, prompt, layer=2, answer="wind chime", generate=8)
    assert "".join(result.tokens[:-1]) == prompt
    blank = ids.index(answer[0])
    assert (blank, blank + 1) in result.spans

    pooled = oracle.with_two_hooks(t5.module, ids, result.spans, 2, "mean", answer[:-1])
    expected = pooled.log_softmax(-1)[range(1, len(answer)), answer[1:]].sum()
    assert result.answer.pooled_log_probability == pytest.approx(float(expected), abs=1e-3)
    written = t5.module.generate(torch.tensor([ids]), max_new_tokens=9)[0]
    filled = tokenizer.decode(written).split("<extra_id_0>")[1].split("<extra_id_1>")[0]
    assert result.clean_text == filled.strip() == result.clean[0].token.strip() == "instrument"


def test_a_sweep_reads_t5_after_the_blank_only_where_there_is_one(t5, tmp_path):
    items = [(CLOZE, "instrument"), ("translate English to German: the xylophone", "das")]
    options = {"layers": [2], "all_items": True, "controls": True}
    with pytest.warns(Warning):  # two items are too few
        out = cap_core.sweep(t5, items=items, out=tmp_path / "out", **options)
    found = pd.read_parquet(out / "items").set_index("prompt")
    assert found.loc[CLOZE, "correct"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    plain = t5.module.generate(**tokenizer(items[1][0], return_tensors="pt"), max_new_tokens=1)
    assert found.loc[items[1][0], "prediction_id"] == plain[0, 1]


def test_t5_has_an_ordinary_position_0_and_so_no_drop_is_blamed_on_it(t5, tmp_path):
    prompt = "Wristwatches are worn on the [MASK]."
    with listening() as heard:
        result = cap_core.cap(t5, prompt, layer=3, top=1, states=True)
        items = [(prompt, result.clean[0].token)]
        out = cap_core.sweep(t5, items=items, layers=[3], controls=True, out=tmp_path)
        findings = cap_core.controls(out).attrs["findings"]
    norms = result.states.clean[3].norm(dim=-1)
    assert result.spans[0][1] > 1 and norms[0] < 2 * norms.median()
    assert any("Pooling breaks" in text for text in findings)
    assert not any("position 0" in text for text in [*findings, *(told.text for told in heard)])


def test_t5_has_one_blank_and_its_other_special_tokens_stay_text(t5):
    special = set(transformers.AutoTokenizer.from_pretrained(T5).all_special_ids) - {2}  # <unk>
    tokens = t5.tokenizer.encode("a </s> b<pad> <extra_id_1> <extra_id_0> <extra_id_10>")
    assert [n for n, id_ in enumerate(tokens.ids) if id_ in special] == [
        tokens.mask,
        len(tokens) - 1,
    ]
    with pytest.raises(CapError, match="fills one blank, and the prompt has 2"):
        cap_core.cap(t5, "[MASK] and <extra_id_0>", layer=0)


def sentencepiece_model(**options):
    sentences = (f'the {a} is a "{b}".' for a in tiny.WORDS for b in tiny.WORDS)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=sentences,
        model_writer=(trained := io.BytesIO()),
        vocab_size=40,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    return trained.getvalue()


def test_mt5_has_only_a_sentencepiece_model_whose_blank_begins_with_a_space(tmp_path):
    blanks = ["▁<extra_id_0>", "▁<extra_id_1>"]
    proto = sentencepiece_model(
        pad_id=0, eos_id=1, unk_id=2, bos_id=-1, user_defined_symbols=blanks
    )
    module = architectures.build("mt5")
    module.save_pretrained(tmp_path)
    (tmp_path / "spiece.model").write_bytes(proto)
    (tmp_path / "tokenizer_config.json").write_text('{"extra_ids": 0}')
    model = cap_core.load_model(tmp_path, device="cpu")
    own = sentencepiece.SentencePieceProcessor(model_proto=proto)
    blank, next_blank = map(own.piece_to_id, blanks)

    ids = [*own.encode("the king is a <extra_id_0>."), 1]
    assert list(model.tokenizer.encode("the king is a <extra_id_0>.").ids) == ids
    forced = torch.tensor([[module.config.decoder_start_token_id, blank]])
    expected = module(torch.tensor([ids]), decoder_input_ids=forced).logits[0, -1].softmax(-1)
    [best] = cap_core.cap(model, "the king is a [MASK].", layer=0, top=1).clean
    assert best.probability == pytest.approx(float(expected.max()), rel=1e-3)
    for prompt in ('a "[MASK]"', "[MASK] is a", 'a "<extra_id_0>" <extra_id_1>'):
        tokens = model.tokenizer.encode(prompt)
        assert tokens.ids[tokens.mask] == blank and next_blank not in tokens.ids
        assert tokens.pieces()[tokens.mask] in ("[MASK]", "<extra_id_0>")
    assert next_blank in model.tokenizer.end_ids
    assert model.tokenizer.unknown_in("a [MASK]") == "" != model.tokenizer.unknown_in("a [MASH]")


def test_xlm_roberta_loads_from_its_sentencepiece_model_which_is_part_of_its_revision(tmp_path):
    architectures.build("xlm-roberta").save_pretrained(tmp_path)
    (tmp_path / "sentencepiece.bpe.model").write_bytes(proto := sentencepiece_model())
    model = cap_core.load_model(tmp_path, device="cpu")
    own = sentencepiece.SentencePieceProcessor(model_proto=proto).encode("the king is a")
    assert model.tokenizer.encode("the king is a [MASK]").ids[1:-2] == tuple(n + 1 for n in own)
    (tmp_path / "sentencepiece.bpe.model").write_bytes(sentencepiece_model(model_type="bpe"))
    assert locate_model(str(tmp_path)).revision() != model.info.revision


@pytest.mark.parametrize("loaded_by", ["us", "the caller"])
def test_text_ends_at_a_token_that_only_the_generation_config_names(
    tiny_folders, tmp_path, loaded_by
):
    folder = shutil.copytree(tiny_folders["llama"], tmp_path / "model")
    plain = cap_core.cap(folder, "the dog is", layer=0, generate=3)
    ends = {"eos_token_id": [0, plain.clean[0].token_id]}
    (folder / "generation_config.json").write_text(json.dumps(ends))
    model = folder if loaded_by == "us" else oracle.plain_model(folder)
    assert (
        plain.clean_text != cap_core.cap(model, "the dog is", layer=0, generate=3).clean_text == ""
    )


def test_a_multimodal_model_names_its_end_tokens_in_its_outer_config():
    module = architectures.build("gemma3")
    module.config.eos_token_id, module.config.text_config.eos_token_id = [1, 106], 5
    model = LanguageModel(module, tiny.masking_tokenizer(), "gemma3", "tiny", None)
    assert model.tokenizer.end_ids >= {1, 106, 5}
