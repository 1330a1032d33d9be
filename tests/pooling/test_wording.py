"""Start tokens, chat templates, templates and underscores."""

import json
import shlex

import oracle
import pytest
import tiny
import torch
import transformers

import cap_core
from cap_core import CapError

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def groups(result):
    return ["".join(result.tokens[start:end]) for start, end in result.spans]


def test_a_start_token_on_or_off(gpt2, tiny_folders):
    started = cap_core.cap(gpt2, "knife_fight is", layer=0, start_token="on")
    assert groups(started) == ["<|endoftext|>", "knife_fight", " is"]
    llama = cap_core.load_model(tiny_folders["llama"])
    own, on, off = (
        cap_core.cap(llama, "dog is", layer=0, start_token=choice).tokens
        for choice in ("tokenizer", "on", "off")
    )
    assert own == on == ("<s>", *off)


def test_a_chat_template_gives_the_tokens_and_answer_of_transformers():
    model, prompt = cap_core.load_model(SMOL, device="cpu"), "Name a kind of swordfish_steak."
    chat = [{"role": "user", "content": prompt}]
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    ids = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    framed = model.tokenizer.framed(chat_template=True)
    assert list(framed.encode(prompt).ids) == ids
    assert framed.target_ids([prompt], ["Yes"]) == [tuple(tokenizer.encode("Yes"))]
    assert framed.encode("<|im_end|>").ids.count(tokenizer.eos_token_id) == 2  # typed, it is text

    result = cap_core.cap(model, prompt, layer=3, chat_template=True)
    expected = oracle.plain_model(SMOL)(torch.tensor([ids])).logits[0, -1].softmax(-1).max()
    assert result.clean[0].probability == pytest.approx(float(expected), rel=1e-3)
    pooled = [text for text, (a, b) in zip(groups(result), result.spans, strict=True) if b - a > 1]
    assert pooled == [" swordfish_steak."]


@pytest.mark.parametrize("level", ["word", "phrase", "random", "random-phrase"])
def test_a_chat_templates_tokens_are_never_pooled(tiny_folders, level):
    model = cap_core.load_model(tiny_folders["gemma"])
    frame = model.tokenizer.framed(chat_template=True).frame
    options = {"level": level, "chat_template": True, "join_last_token": True}
    spans = cap_core.cap(model, "the knife_fight is a tree_dog ", layer=0, **options).spans
    sizes = [end - start for start, end in spans]
    assert set(sizes[: len(frame.before)] + sizes[-len(frame.after) :]) == {1} != set(sizes)


def test_templates_and_underscores(gpt2, cli):
    def run(**options):
        template = 'Subcategorisation {0}: {word} is a type of "'
        options |= {"template": template, "start_token": "off"}
        return groups(cap_core.cap(gpt2, "knife_fight {}", layer=0, **options))

    assert run()[:4] == ["Subcategorisation", " {0}:", " knife_fight", " {}"]
    alone = run(pool_template=False)
    assert "Subcategorisation" not in alone
    assert " knife_fight" in alone
    assert run(underscores="spaces")[2:4] == [" knife", " fight"]
    for seed in range(5):
        shuffled = run(pool_template=False, level="random", seed=seed)
        assert (shuffled[:7], shuffled[-5:]) == (alone[:7], alone[-5:])

    flags = ["--task", "idm", "--level", "phrase", "--no-pool-template", "--json"]
    result = json.loads(cli("cap", "a female parent", *flags)[1])
    assert result["spans"] == [[0, 3], [3, 4], [4, 5], [5, 6], [6, 7]]


def test_a_users_parse_replaces_the_parsers(gpt2):
    tree = "(S (X (DT the) (JJ old)) (Y (NN man) (VBZ is)) (RB here))"
    result = cap_core.cap(gpt2, "the old man is here", layer=0, level="phrase", parse=tree)
    assert groups(result) == ["<|endoftext|>", "the old", " man is", " here"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "no slot"}, "0 slots"),
        ({"template": "{} and {}"}, "2 slots"),
        ({"chat_template": True}, "no chat template"),
        ({"site": "keys"}, "Unknown site 'keys'. Choose from: residual"),
        ({"start_token": "yes"}, "tokenizer, on, off"),
    ],
)
def test_bad_variants_are_explained(tiny_folders, options, message):
    with pytest.raises(CapError, match=message):
        cap_core.cap(tiny_folders["gpt2"], "dog_cat is", layer=0, **options)


def test_a_sweeps_variants_give_what_cap_gives(tiny_folders, tmp_path, cli):
    folder = tiny_folders["gemma2"]
    items = tiny.write_items(tmp_path / "items.csv", [("knife_fight is a tree_dog", "tea")])
    options = {"site": "mlp-hidden", "positions": "original", "start_token": "off"}
    options |= {"template": 'tea_cat {} of "', "norm_preserving": True, "pool_template": False}
    out = cap_core.sweep(folder, items=items, all_items=True, out=tmp_path / "a", **options)
    model = cap_core.load_model(folder)
    rows = cap_core.read_result(out)
    assert len(rows) == 4 * 3
    for row in rows.itertuples():
        setting = {"layer": row.layer, "protocol": row.protocol, "top": 10_000}
        alone = cap_core.cap(model, "knife_fight is a tree_dog", **setting, **options)
        target = alone.pooled[row.target_rank - 1]
        assert target.token_id == row.target_id
        assert target.probability == pytest.approx(row.target_probability, rel=1e-3)

    manifest = json.loads((out / "manifest.json").read_text())
    assert cli(*shlex.split(manifest["command"])[1:-1], tmp_path / "b")[0] == 0
    assert cap_core.read_result(tmp_path / "b").equals(rows)
    assert "feed-forward hidden layer; norm-preserving" in cap_core.report(out)["variant"][0]
