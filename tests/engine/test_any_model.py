"""Models that run their own blocks, against two hooks on Transformers' forward pass."""

import re
from pathlib import Path

import architectures
import oracle
import pytest
import tiny
import torch
import transformers

import cap_core
from cap_core import CapError
from cap_core.engine.edits import Pool
from cap_core.engine.reads import Logits
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.models.language_model import LanguageModel
from cap_core.text.tokens import tile

_PAGE = Path(__file__).parents[2] / "docs" / "method" / "models.md"
LISTED = re.findall(r"`(.+?)`", _PAGE.read_text(encoding="utf-8").partition("### Decoders")[2])
IDS, LAYERS = tuple(range(20, 31)), [0, 1, 3]
SPANS = tile([(2, 5), (6, 8)], len(IDS))
PROMPT = "the knife_fight is a type of"


@pytest.fixture(scope="module")
def tokenizer():
    return tiny.masking_tokenizer()


def loaded(model_type, tokenizer):
    return LanguageModel(architectures.build(model_type), tokenizer, model_type, "tiny", None)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model_type", LISTED)
def test_each_architecture_that_the_docs_list(model_type, tokenizer):
    """Eleven tokens become eight, which is still more than a sliding window."""
    model = loaded(model_type, tokenizer)
    masked = model.kind == "masked"
    tail = () if masked else (41, 42)
    reads = tuple(Logits(after=tail[:n]) for n in range(len(tail) + 1))
    edits = [(), *((Pool(layer, SPANS),) for layer in LAYERS)]
    runs = [Run(IDS, own, reads, 8 if masked else None) for own in edits]
    clean, *pooled = map(torch.cat, Engine(model).run(runs))
    for layer, found in zip(LAYERS, pooled, strict=True):
        if model.kind == "causal":
            spans = tile(SPANS, len(IDS + tail))
            expected = oracle.with_two_hooks(model.module, IDS + tail, spans, layer, "mean")[-3:]
        else:
            expected = oracle.with_two_hooks(model.module, IDS, SPANS, layer, "mean", tail)
        torch.testing.assert_close(found, expected[5:6] if masked else expected, atol=1e-3, rtol=0)
    assert (pooled[0] - clean).abs().max() > 1e-3


def test_the_families_that_users_ask_for_are_listed():
    asked = "qwen3 qwen3_moe mistral gemma3 gemma3_text olmo2 phi3 smollm3 opt gptj bloom"
    assert {*asked.split(), "bert", "roberta", "modernbert", "xlm-roberta", "t5"} <= {*LISTED}


@pytest.mark.parametrize(
    ("model_type", "reason"),
    [
        ("gemma4_text", "later blocks also read the tokens themselves"),
        ("gemma3n_text", "one vector for each token"),
        ("albert", "one list of blocks"),
        ("bert-generation", "lets a token see later ones"),
        ("bart", "only T5 is read"),
    ],
)
def test_what_cannot_be_pooled_is_refused_with_the_reason(model_type, reason, tokenizer):
    with pytest.raises(CapError, match=reason):
        loaded(model_type, tokenizer)


def test_a_site_that_a_family_lacks_is_refused_by_name(tokenizer):
    with pytest.raises(CapError, match=r"mlp-hidden is not offered by opt"):
        cap_core.cap(loaded("opt", tokenizer), PROMPT, layer=1, site="mlp-hidden")


def test_a_family_that_the_packed_way_gets_wrong_runs_natively(tokenizer, monkeypatch):
    """The fault shows only beyond the sliding window, here of 20 tokens."""
    config = architectures.config_of("gemma2")
    config.sliding_window = 20
    module = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    assert LanguageModel(module, tokenizer, "sound", "tiny", None).packed
    monkeypatch.setattr(
        "cap_core.models.attention.Attention.visible", lambda _, d: (d >= 0)[:, None]
    )
    assert LanguageModel(module, tokenizer, "faulty", "tiny", None).packed is None


@pytest.mark.parametrize("when", ["before loading", "after loading", "on the loaded module"])
def test_a_users_hooks_fire(tiny_folders, items_file, tmp_path, when):
    def silence(module):
        return module.transformer.h[2].mlp.register_forward_hook(lambda _, x, y: 0 * y)

    given, edited = (oracle.plain_model(tiny_folders["gpt2"]) for _ in range(2))
    for weight in edited.transformer.h[2].mlp.c_proj.parameters():
        weight.zero_()
    hook = silence(given) if when == "before loading" else None
    model = cap_core.load_model(given)
    hook = hook or silence(given if when == "after loading" else model.module)

    def top(each):
        return [p.probability for p in cap_core.cap(each, PROMPT, layer=1).pooled]

    assert top(model) == pytest.approx(top(edited), abs=1e-5)
    with pytest.warns(Warning) as heard:
        cap_core.sweep(model, items=items_file, layers=[1], limit=2, out=tmp_path / "out")
    assert any("hooks" in str(each.message) for each in heard)
    hook.remove()
    assert top(model) == pytest.approx(top(tiny_folders["gpt2"]), abs=1e-5) != top(edited)


def test_real_bert_is_read_at_its_mask():
    name, prompt = "google-bert/bert-base-uncased", "A xylophone is a musical [MASK]."
    model = cap_core.load_model(name, device="cpu")
    result = cap_core.cap(model, prompt, layer=2, answer="instrument")
    assert (result.tokens[0], result.tokens[-3:]) == ("[CLS]", (" [MASK]", ".", "[SEP]"))
    assert [end - start for start, end in result.spans] == [1, 1, 3, 1, 1, 1, 1, 1, 1]
    ids = transformers.AutoTokenizer.from_pretrained(name)(prompt).input_ids
    expected = oracle.with_two_hooks(model.module, ids, result.spans, 2, "mean")[6].log_softmax(-1)
    [answer] = result.answer.token_ids
    assert result.answer.pooled_log_probability == pytest.approx(float(expected[answer]), abs=1e-3)
    assert result.clean[0].token == " instrument"
    for bad, options, message in (
        ("No blank here.", {}, r"Write \[MASK\] once"),
        ("[MASK] and [MASK]", {}, "the prompt has 2"),
        (prompt, {"spans": ["musical [MASK]"]}, "holds the mask"),
        (prompt, {"answer": "xylophone"}, "fills only one"),
        (prompt, {"generate": 2}, "writes no text"),
    ):
        with pytest.raises(CapError, match=message):
            cap_core.cap(model, bad, layer=0, **options)


def test_another_spelling_of_the_mask_and_a_cloze_task(tokenizer, tmp_path):
    model = loaded("roberta", tokenizer)
    ours, theirs = (
        cap_core.cap(model, f"knife_fight {mask} tea_dog", layer=1) for mask in ("[MASK]", "<mask>")
    )
    assert (ours.spans, ours.pooled) == (theirs.spans, theirs.pooled)
    assert "".join(ours.tokens[1:-1]) == "knife_fight [MASK] tea_dog"
    cloze = cap_core.cap(model, "dog", task="hp", layer=1)
    assert "".join(cloze.tokens[1:-1]) == "dog is a type of [MASK]."


def test_t5_writes_what_transformers_writes(tokenizer):
    model = loaded("t5", tokenizer)
    result = cap_core.cap(model, PROMPT, layer=1, generate=4)
    ids = torch.tensor([model.tokenizer.encode(PROMPT).ids])
    written = model.module.generate(ids, max_new_tokens=4, do_sample=False)[0, 1:].tolist()
    assert result.clean_text == model.tokenizer.decode(*written).lstrip()
    assert result.clean[0].token_id == written[0]
    assert result.tokens[-1] == "</s>"
