"""Text that the parser, the word level or a vocabulary cannot handle."""

import json

import pages
import pytest
import tiny

import cap_core
from cap_core.base.notices import listening
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.tasks import TASKS, task_items
from cap_core.corpora.treebank import read_treebank
from cap_core.text.language_warnings import warn_of_spans, warn_of_unknown

GERMAN, CHINESE = "Der Hund jagt die Katze", "我喜欢吃苹果"


def warnings(texts, level, parser="spacy"):
    with listening() as heard:
        warn_of_spans(texts, [level], parser)
    return " ".join(notice.text for notice in heard)


def stored(folder):
    return " ".join(json.loads((folder / "manifest.json").read_text("utf-8"))["warnings"])


@pytest.mark.parametrize(
    "text", [GERMAN, CHINESE, "Der Hund bellt", "Le chat dort", "El perro come", "Собака лает"]
)
def test_another_language_needs_its_own_trees(text):
    assert "only English" in warnings([text], "random-phrase")
    assert warnings([text], "phrase", "trees:mine.mrg") == warnings([text], "given") == ""


@pytest.mark.parametrize("text", [CHINESE, "我爱你", "私は猫が好きです", "ฉันชอบกินข้าว"])
def test_unspaced_scripts_have_no_words(text):
    assert "without spaces" in warnings([text], "word")


@pytest.mark.parametrize(
    "text", [GERMAN, "我 喜欢 吃 西红柿", "나는 사과를 좋아한다", "苹果 means"]
)
def test_spaced_text_has_words(text):
    assert warnings([text], "word") == ""


def test_english_raises_no_alarm(wordnet):
    texts = [found.sentence.text for found in read_treebank(fetch(TREEBANK).path)]
    texts += [item.prompt for task in TASKS.values() for item in task_items(task, wordnet)]
    assert warnings(texts, "phrase") == warnings(texts, "word") == ""


def test_bert_has_no_token_for_an_emoji(bert):
    with listening() as heard:
        warn_of_unknown(["a naïve café [UNK]", "i love 🙂"], bert.unknown_in, "BERT")
    [notice] = heard
    assert notice.text.startswith("The text 'i love 🙂' holds what BERT has no token for ('🙂')")


@pytest.mark.parametrize(
    ("text", "level", "cause"),
    [(GERMAN, "phrase", "only English"), (CHINESE, "word", "without spaces")],
)
def test_cap_and_sweep_warn(cli, tiny_folders, tmp_path, text, level, cause):
    options = "--model", tiny_folders["gpt2"], "--level", level
    status, out, err = cli("cap", text, *options, "--json")
    assert (status, cause in err, "pooled" in json.loads(out)) == (0, True, True)
    items = tiny.write_items(tmp_path / "items.csv", [(text, " dog"), ("the cat is a", "dog")])
    _, _, err = cli("sweep", "--items", items, *options, "--out", tmp_path / "out")
    assert f"Warning: The text {text!r} " in err
    assert cause in stored(tmp_path / "out")


def test_probe_warns(cli, tmp_path):
    (tmp_path / "s.txt").write_text(f"{GERMAN}\nI love 🙂 cats\n", encoding="utf-8")
    options = "--probes", "add", "--out", tmp_path / "out"
    _, _, err = cli("probe", "--sentences", tmp_path / "s.txt", *options)
    for cause in ("only English", "[UNK]"):
        assert cause in err
        assert cause in stored(tmp_path / "out")
    (tmp_path / "t.mrg").write_text("(S (ART Der) (NN Hund) (VVFIN bellt))")
    status, _, err = cli("probe", "--treebank", tmp_path / "t.mrg", *options[:-1], tmp_path / "no")
    assert status == 1 and "the default model knows only English" in err
    (tmp_path / "s.txt").write_text(GERMAN, encoding="utf-8")
    status, _, err = cli("probe", "--sentences", tmp_path / "s.txt", *options[:-1], tmp_path / "no")
    assert status == 1 and "the parser knows only English" in err
    assert not (tmp_path / "no").exists()


def test_the_library_warns_as_python_does(tiny_folders):
    with pytest.warns(UserWarning, match="without spaces"):
        cap_core.cap(tiny_folders["gpt2"], CHINESE, layer=0)


@pytest.mark.parametrize(
    ("text", "level", "cause"),
    [(GERMAN, "phrase", "only English"), (CHINESE, "word", "without spaces")],
)
def test_the_live_page_warns(text, level, cause):
    from app.runtime import loaders

    loaders.language_model(cap_core.base.settings.DEFAULT_MODEL).wait()
    loaders.PARSER.wait()
    assert cause in pages.text(pages.run_page("live", kind="free", prompt=text, level=level))
