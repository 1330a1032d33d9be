"""How a user's items reach the model: joints, columns, tables in memory, and chats."""

import shlex
import shutil

import pandas as pd
import pytest
import tiny
import transformers

import cap_core
from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.reports.kinds import open_result
from cap_core.text.target_spacing import continuation

PAIRS = [
    ("The price rose by 100", "%", "%"),
    ("It costs $", "5", "5"),
    ("That is unbeliev", "able", "able"),
    ("I don", "'t", "'t"),
    ("The capital is", "Paris", " Paris"),
    ("The capital is ", "Paris", " Paris"),
    ("It costs $", " 5", " 5"),
    ("Answer:\n", "Yes", "Yes"),
    ("Answer:\n\n", "Yes", "Yes"),
]


@pytest.mark.parametrize(
    "marked",
    [
        'is a type of "|x',
        'he said "hi"| x',
        'he said "hi|"',
        'he said| "',
        "A:| x",
        "是|x",
        "대한민국의 수도는| 서울",
        "I 🙂| you",
        "don'|t",
        "the dogs'| tails",
        "it|’s",
        "in| '99",
        "the 21|st",
        "it costs 5 €| and",
        "well|-known",
        "she is walk|ing",
        "the| rapist",
        "may| be",
    ],
)
def test_a_space_goes_where_writing_has_one(marked):
    prompt, written = marked.split("|")
    assert continuation(prompt, written.strip()) == written
    assert continuation(prompt, written.strip(), "space") == f" {written.strip()}"
    assert continuation(prompt, written, "none") == written


def sweep(model, items, out, **options):
    with listening() as heard:
        cap_core.sweep(model, items=items, out=out, layers=[0], protocols=["mean"], **options)
    rows = open_result(out).read("items").sort_values("item")
    return rows, " ".join(notice.text for notice in heard)


@pytest.mark.parametrize("form", ["csv", "list", "frame"])
def test_targets_are_scored_as_meant(gpt2, tmp_path, form):
    items = [pair[:2] for pair in PAIRS]
    if form == "csv":
        items = tiny.write_items(tmp_path / "items.csv", items)
    elif form == "frame":
        items = pd.DataFrame(items, columns=["prompt", "target"])
    rows, said = sweep(gpt2, items, tmp_path / "out")
    oracle = transformers.AutoTokenizer.from_pretrained(gpt2.info.name)
    assert [[token] for token in rows["target_id"]] == [oracle.encode(w) for *_, w in PAIRS]
    assert list(rows["prompt"]) == [prompt.rstrip(" ") for prompt, *_ in PAIRS]
    assert "'The price rose by 100[%]', 'It costs $[5]', 'That is unbeliev[able]'" in said
    assert "end of the prompt's last word" in open_result(tmp_path / "out").manifest.warnings[0]


def test_the_stored_command_has_the_joint_and_columns(tiny_folders, tmp_path, cli):
    frame = pd.DataFrame({"a, b": ["the dog is", "a cat is"], "good": ["tea", "fish"]})
    options = {"columns": {"prompt": "a, b", "target": "good"}, "joint": "none"}
    rows, _ = sweep(tiny_folders["gpt2"], frame, tmp_path / "a", **options)
    oracle = transformers.AutoTokenizer.from_pretrained(tiny_folders["gpt2"])
    assert [oracle.decode(token) for token in rows["target_id"]] == ["tea", "fish"]
    manifest = open_result(tmp_path / "a").manifest
    assert cli(*shlex.split(manifest.command)[1:-1], tmp_path / "b")[0] == 0
    assert open_result(tmp_path / "b").manifest.identity() == manifest.identity()
    with pytest.raises(CapError, match="its joint is none, not space"):
        sweep(tiny_folders["gpt2"], frame, tmp_path / "a", **options | {"joint": "space"})


def test_probe_takes_a_list_of_sentences(tiny_encoders, tmp_path):
    for name, given in {"a": ["The dog barks"], "b": pd.DataFrame(["The dog barks"])}.items():
        cap_core.probe(tiny_encoders["bert"], sentences=given, probes=["add"], out=tmp_path / name)
        assert set(cap_core.read_result(tmp_path / name)["right"]) == {"dog", "barks"}


@pytest.mark.parametrize(
    "call",
    [
        lambda model, out: cap_core.cap(model, ["a dog", "a cat"], layer=0),
        lambda model, out: cap_core.cap(model, pd.DataFrame({"prompt": ["a"]}), layer=0),
        lambda model, out: cap_core.cap(model, "a dog", layer=[0, 1]),
        lambda model, out: cap_core.cap(model, "a dog", layer=0, spans=[0, 2]),
        lambda model, out: cap_core.cap([model], "a dog", layer=0),
        lambda model, out: cap_core.sweep(model, items=["a dog"], out=out),
        lambda model, out: cap_core.sweep(model, items=[], out=out),
        lambda model, out: cap_core.sweep(model, task=["hp"], out=out),
        lambda model, out: cap_core.sweep(model, task="hp", columns=["a", "b"], out=out),
        lambda model, out: cap_core.sweep(model, task="hp", out=[out]),
        lambda model, out: cap_core.probe([model], out=out),
        lambda model, out: cap_core.probe(model, sentences=["a dog", None], out=out),
    ],
)
def test_what_cannot_be_a_list_says_so(call, tiny_folders, tmp_path):
    with pytest.raises(CapError):
        call(tiny_folders["gpt2"], tmp_path / "out")


def test_a_huge_top_prints_a_bounded_table(cli):
    status, out, err = cli("cap", "a dog", "--top", 99_999_999)
    assert status == 0
    assert 500 < out.count("\n") < 600
    assert "--json gives them all" in err


LLAMA_2 = (
    "<s>{% for m in messages %}{% if m.role == 'user' %}[INST] {{ m.content | trim }} [/INST]"
    "{% else %} {{ m.content }} </s>{% endif %}{% endfor %}"
)


@pytest.mark.parametrize("template", [tiny.CHAT, LLAMA_2, "<s>tea\n{{ messages[0].content }} is"])
@pytest.mark.parametrize("prompt", ["dog is a cat_fish", " the dog\n", "é 🙂"])
def test_a_sentencepiece_chat_has_the_tokens_of_transformers(
    tiny_folders, tmp_path, template, prompt
):
    folder = shutil.copytree(tiny_folders["llama"], tmp_path / "llama")
    oracle = transformers.AutoTokenizer.from_pretrained(folder)
    oracle.chat_template = template
    oracle.save_pretrained(folder)
    chat = [{"role": "user", "content": prompt}]
    expected = oracle.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    tokenizer = cap_core.load_model(folder).tokenizer
    tokens = tokenizer.framed(chat_template=True).encode(prompt)
    assert list(tokens.ids) == expected
    assert "".join(tokens.pieces()[len(tokens.start_tokens) : -len(tokens.end_tokens)]) == prompt
    assert list(tokenizer.framed("off", True).encode(prompt).ids) == expected[1:]
    if template == LLAMA_2:
        reply = oracle.apply_chat_template([*chat, {"role": "assistant", "content": "king"}])
        [answer] = tokenizer.framed(chat_template=True).target_ids([prompt], ["king"])
        assert answer == (reply["input_ids"][len(expected)],)
