import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from cap_core import CapError
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import WORDNET
from cap_core.corpora.tasks import TASKS, definition, task_items
from cap_core.corpora.wordnet import Synset, look_up, read_wordnet
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.selection import select_items


@pytest.fixture(scope="module")
def nltk_data(tmp_path_factory):
    """An nltk_data folder that has WordNet only as a zip."""
    root, source = tmp_path_factory.mktemp("nltk_data"), fetch(WORDNET).path
    (root / "corpora").mkdir()
    if source.is_dir():
        shutil.make_archive(root / "corpora" / "wordnet", "zip", source.parent, source.name)
    else:
        shutil.copy(source, root / "corpora")
    return root


@pytest.mark.slow
def test_every_synset_agrees_with_nltk(wordnet, nltk_data, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(nltk_data)])
    from nltk.corpus import wordnet as oracle

    def identifier(synset):
        return f"{synset.offset():08}-{synset.pos().replace('s', 'a')}"

    expected = {
        identifier(s): (s.lemma_names(), sorted(map(identifier, s.hypernyms())))
        for s in oracle.all_synsets()
    }
    assert {id_: (list(s.lemmas), sorted(s.hypernyms)) for id_, s in wordnet.items()} == expected


def test_a_zip_is_found_and_read_from_several_threads(wordnet, nltk_data, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(nltk_data))
    path = fetch(WORDNET).path
    assert path == nltk_data / "corpora" / "wordnet.zip"
    with ThreadPoolExecutor(3) as threads:
        assert all(found == wordnet for found in threads.map(read_wordnet, [path] * 3))


def test_another_edition_or_a_damaged_zip_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        for part in ("adj", "adv", "noun", "verb"):
            archive.writestr(f"wordnet/data.{part}", "00001740 03 n 01 entity 0 000 | a thing\n")
    with pytest.raises(CapError, match="has 4 synsets"):
        read_wordnet(tmp_path / "other.zip")
    (tmp_path / "cut.zip").write_bytes(b"PK")
    with pytest.raises(CapError, match="cannot be read"):
        read_wordnet(tmp_path / "cut.zip")


@pytest.mark.parametrize(
    ("task", "count"),
    [("idm", 12_255), ("sp", 7_754), pytest.param("hp", 25_364, marks=pytest.mark.slow)],
)
def test_item_counts_for_gpt2(gpt2, wordnet, task, count):
    items = list(task_items(TASKS[task], wordnet))
    questions, counts, _ = select_items(gpt2.tokenizer, items, SweepSettings(task=task))
    assert len({question.item.key for question in questions}) == counts.scored == count
    assert counts.left_out == len(items) - count


def test_a_few_synsets_can_be_looked_up(wordnet):
    ids = frozenset(list(wordnet)[::20_000])
    assert look_up(fetch(WORDNET).path, ids) == {key: wordnet[key] for key in ids}


def test_prompts_and_targets():
    synsets = [
        Synset("1-n", ("Knife_Fight", "Blade_duel", "knife_fight"), ("2-n",), "a sharp fight"),
        Synset("2-n", ("Fight",), (), "a {0} struggle"),
    ]
    found = {
        task: [
            (item.prompt, item.target, item.target_in_prompt)
            for item in task_items(TASKS[task], {synset.id: synset for synset in synsets})
        ]
        for task in TASKS
    }
    assert found == {
        "idm": [
            ('a sharp fight is called a "', "Knife_Fight", False),
            ('a 0 struggle is called a "', "Fight", False),
        ],
        "sp": [
            ('knife_fight is a synonym of "', "Knife Fight", True),
            ('knife_fight is a synonym of "', "Blade duel", False),
            ('fight is a synonym of "', "Fight", True),
        ],
        "hp": [('knife_fight is a type of "', "fight", True)],
    }


@pytest.mark.parametrize(
    ("gloss", "expected"),
    [
        (
            '(of (some) cats) well-fed; calm, sleepy; "a cat"; "a nap"- A. Writer',
            "wellfed calm sleepy",
        ),
        ('quick; "an example that is never closed', "quick"),
        ('the sound "ow" made aloud', "the sound made aloud"),
        ('(of a kite); "a high kite"', "of a kite"),
    ],
)
def test_definitions_are_cleaned(gloss, expected):
    assert definition(Synset("1-a", ("x",), (), gloss)) == expected
