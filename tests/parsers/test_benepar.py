import io
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch

from cap_core import CapError
from cap_core.parsers.by_name import get_parser
from cap_core.parsers.given import align_parse
from cap_core.text.tree import at_depth

benepar = pytest.importorskip("benepar", reason="the benepar extra is not installed")
tiny_benepar = pytest.importorskip("tiny_benepar")
TREES = tiny_benepar.TREES

pytestmark = pytest.mark.filterwarnings("ignore:.*torch_struct.*arg_constraints")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The folder, and the model that benepar's own constructor built."""
    folders = {family: tmp_path_factory.mktemp(family) for family in ("t5", "bert")}
    return {family: (path, tiny_benepar.save(family, path)) for family, path in folders.items()}


@pytest.fixture
def folder(trained):
    return trained["t5"][0]


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "models" / "benepar_en3")


@pytest.mark.parametrize("family", ["t5", "bert"])
def test_it_gives_the_trees_it_was_trained_on(trained, family):
    parses = get_parser(f"benepar:{trained[family][0]}").parse(list(TREES))
    assert parses == [align_parse(text, brackets) for text, brackets in TREES.items()]


@pytest.mark.parametrize("family", ["t5", "bert"])
def test_the_loaded_model_computes_what_benepars_own_does(trained, family):
    from cap_core.models.benepar_loading import load_chart_parser

    folder, original = trained[family]
    loaded = load_chart_parser(folder, folder / "benepar_model.bin")
    unseen = benepar.InputSentence(words=["Tom", "saw", "oaks"], space_after=[True, True, False])
    ours, theirs = (model.parse([unseen], return_scores=True)[0] for model in (loaded, original))
    assert ours == pytest.approx(theirs)
    assert ours.std() > 0.1


def test_loading_leaves_both_libraries_unpatched(copy):
    get_parser(f"benepar:{copy}")
    with pytest.raises(AttributeError, match="build_inputs_with_special_tokens"):
        benepar.Parser(str(copy))


def test_each_sentence_has_a_tree_over_the_text_as_typed(folder):
    text = "  Cats left.\nThe dog  saw a cat."
    blank, parse = get_parser(f"benepar:{folder}").parse([" ", text])
    assert blank == ()
    assert parse == align_parse(text, TREES["Cats left."] + TREES["The dog saw a cat."])


@pytest.mark.parametrize("text", ["x", "“Don’t” — go", " 中文 🙂\n", "Acme(r) sells\n  tea :)"])
def test_leaves_slice_any_text(folder, text):
    leaves = at_depth(get_parser(f"benepar:{folder}").parse([text])[0], 100)
    assert "".join(text[leaf.start : leaf.end] for leaf in leaves) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [("a " * 40, "length 40 exceeds"), ("z" * 9 + " z" * 200, "sub-word"), ("\u200b", "invisible")],
)
def test_sentences_that_it_cannot_take(folder, text, message):
    with pytest.raises(CapError, match=message):
        get_parser(f"benepar:{folder}").parse([text])


def test_the_command_scores_it(folder, cli, tmp_path):
    (tmp_path / "gold.mrg").write_text("\n".join(TREES.values()))
    _, out, _ = cli("score-parser", "--parser", f"benepar:{folder}", "--treebank", tmp_path)
    assert list(pd.read_csv(io.StringIO(out))["exact_match"]) == [1, 1, 1, 1]


def test_the_published_name_is_found_on_nltks_path(folder, copy, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(copy.parents[1])])
    parser = get_parser("benepar")
    assert parser is get_parser("benepar:benepar_en3")
    assert parser.name == get_parser(f"benepar:{folder}").name


def test_the_name_follows_the_weights(copy):
    before = get_parser(f"benepar:{copy}").name
    state = torch.load(copy / "benepar_model.bin")
    state["f_label.3.bias"] += 1
    torch.save(state, copy / "benepar_model.bin")
    assert get_parser(f"benepar:{copy}").name != before


def test_missing_weights_say_how_to_get_them(tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    with pytest.raises(CapError, match=r"benepar\.download\('benepar_en3'\)"):
        get_parser("benepar")
    with pytest.raises(CapError, match=r"has no benepar_model\.bin"):
        get_parser(f"benepar:{tmp_path}")


def test_a_missing_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "benepar", None)
    monkeypatch.delitem(sys.modules, "cap_core.parsers.benepar_parser", raising=False)
    with pytest.raises(CapError, match="pip install benepar"):
        get_parser("benepar")


def test_weights_that_hold_more_than_tensors_are_refused(copy):
    state = torch.load(copy / "benepar_model.bin")
    torch.save(state | {"object": Path()}, copy / "benepar_model.bin")
    with pytest.raises(CapError, match="more than tensors"):
        get_parser(f"benepar:{copy}")


def test_incomplete_weights_are_refused(copy):
    torch.save({}, copy / "benepar_model.bin")
    with pytest.raises(CapError, match="Missing key"):
        get_parser(f"benepar:{copy}")
