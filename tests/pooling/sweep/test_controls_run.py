"""``sweep --controls``: what is run, what is warned of, and what is concluded."""

from itertools import product

import numpy as np
import oracle
import pandas as pd
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import cap_core
from cap_core.reports.kinds import open_result
from cap_core.stats.paired import paired_difference
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Tokens, tile

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
NAMES = {
    "she": ["Mary Smith", "Anna White", "Lucy King", "Susan Clark", "Emma Jones", "Sarah Miller"],
    "he": ["John Brown", "Paul Green", "Mark Hill", "David Scott", "Peter Young", "James Walker"],
}
IDIOMS = [
    *("bite the bullet", "go the extra mile", "turn a blind eye", "make ends meet"),
    *("call it a day", "throw in the towel", "add insult to injury", "cut to the chase"),
    *("think outside the box", "jump on the bandwagon"),
]


def test_the_position_0_artefact_is_called_an_artefact(cli, tmp_path):
    """A pooled name keeps its gender, unless the first token's norm swamps it."""
    rows = [(f"{name} went home early because", who, name) for who in NAMES for name in NAMES[who]]
    pd.DataFrame(rows, columns=["prompt", "target", "spans"]).to_csv(tmp_path / "names.csv")
    options = "--controls", "--layers", 6, "--start-token", "tokenizer", "--out", tmp_path / "out"
    status, _, err = cli("sweep", "--items", tmp_path / "names.csv", *options)
    before, after = err.split("Sweeping", 1)
    assert status == 0 and "In 12 of 12 items, a pooled span holds position 0" in before
    assert "most of their drop is an artefact of position 0" in after
    assert "cannot settle whether these spans are special" in after
    assert "still needs" not in after
    table = cap_core.controls(tmp_path / "out")
    survival = table.set_index("series")["survival"]
    assert survival["curve"] < 0.7 < 0.9 < min(survival["random spans"], survival["start token"])
    _, out, err = cli("controls", tmp_path / "out")
    assert all(sentence in err for sentence in table.attrs["findings"])
    assert "Warning: In 12 of 12 items" in err and out.startswith("series,layer,n,survival")


def test_a_planted_effect_is_found_at_its_layers(tiny_folders, tmp_path):
    """A hook makes block 1 read the answer off the span's first token, and nothing else matters."""
    module, words = oracle.plain_model(tiny_folders["llama"]), ["dog", "cat", "fish", "king"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_folders["llama"])
    ids = tokenizer.convert_tokens_to_ids([f"▁{word}" for word in words])
    known, answers = module.model.embed_tokens.weight[ids], module.lm_head.weight[ids]

    def copy(_, inputs, output):
        found = torch.isclose(inputs[0][:, :, None], known).all(-1).any(1).float()
        return inputs[0] + 1000 * (found @ answers)[:, None]

    for number, block in enumerate(module.model.layers):
        block.register_forward_hook(copy if number == 1 else lambda _, inputs, output: inputs[0])
    rows = [
        {"prompt": f"{'a ' * n}{word} tea is a tree of a", "target": word, "spans": f"{word} tea"}
        for word, n in product(words, range(1, 9))
    ]
    out = cap_core.sweep(module, items=rows, levels=["given"], controls=True, out=tmp_path / "out")
    said = " ".join(cap_core.controls(out).attrs["findings"])
    assert "still needs the spans’ separate tokens at layers 0 and 1," in said
    assert (
        "these spans matter more than others do, and the difference is clear at layers 0 and 1."
        in said
    )
    assert "answers do depend on them" in said
    assert "artefact" not in said and "too few" not in said
    assert any("contains the answer" in text for text in open_result(out).manifest.warnings)


def test_each_control_is_what_it_says(gpt2, tmp_path):
    prompt, settings = "Michael Jordan is famous for playing", {"layers": [2], "protocols": ["max"]}
    items = [{"prompt": prompt, "target": "basketball", "spans": "Michael Jordan"}]
    settings |= {
        "levels": ["given"],
        "all_items": True,
        "controls": True,
        "start_token": "tokenizer",
    }
    result = open_result(cap_core.sweep(gpt2, items=items, out=tmp_path / "out", **settings))
    found = result.read("controls").groupby(["start_token", "control"])["log_probability"]
    ids, [answer] = gpt2.tokenizer.encode(prompt).ids, gpt2.tokenizer.encode(" basketball").ids

    def expected(started, pooled, protocol, first=0):
        n = len(start := (50256,) * started)
        spans = tile([(a + n, b + n) for a, b in pooled], len(ids) + n)
        spans = spans[:n] + spans[n + first :]
        logits = oracle.with_two_hooks(gpt2.module, start + ids, spans, 2, protocol)
        return pytest.approx(float(logits[-1].log_softmax(-1)[answer]), abs=1e-3)

    assert list(found.get_group((True, "own"))) == [expected(True, [(0, 2)], "max")]
    for started in (False, True):
        assert list(found.get_group((started, "last"))) == [expected(started, [(0, 2)], "last")]
        assert list(found.get_group((started, "deleted"))) == [expected(started, [], "last", 2)]
        places = [expected(started, [span], "max") for span in ((2, 4), (3, 5))]
        assert [value in places for value in found.get_group((started, "random"))] == [True] * 5
    assert any("too few to conclude" in text for text in result.manifest.warnings)


def idioms_to_finish():
    """Each span ends its prompt, and leaves room before it for a random one."""
    parts = (idiom.rpartition(" ") for idiom in IDIOMS)
    lead = "As the old saying goes, sometimes you just have to"
    return [{"prompt": f"{lead} {begun}", "target": end, "spans": begun} for begun, _, end in parts]


def test_mixing_the_vector_that_is_read_is_not_taken_for_a_need_of_separate_tokens(gpt2, tmp_path):
    """At the last layer the last token alone gives every answer, yet a max of the span does not."""
    options = {"layers": [0, 11], "protocols": ["max"], "controls": True}
    out = cap_core.sweep(gpt2, items=idioms_to_finish(), out=tmp_path, **options)
    assert "a pooled span ends the prompt" in open_result(out).manifest.warnings[0]
    table = cap_core.controls(out)
    survival = table.query("layer == 11").set_index("series")["survival"]
    assert survival["curve"] < 0.6 and survival["last token"] == survival["deleted"] == 1
    said = " ".join(table.attrs["findings"])
    assert "still needs the spans’ separate tokens at layer 0, where" in said
    assert "at layer 11, but that may only be because it mixes the vector" in said
    assert "cannot say whether these spans are special" in said
    assert "matter more" not in said and "Deleting" not in said


def test_random_and_deleted_spans_are_judged_on_spans_that_spare_the_last_token(gpt2, tmp_path):
    named = [
        {"prompt": f"{name} went home early because", "target": who, "spans": name}
        for who in NAMES
        for name in NAMES[who][:2]
    ]
    options = {"layers": [11], "protocols": ["max"], "controls": True}
    out = cap_core.sweep(gpt2, items=named + idioms_to_finish(), out=tmp_path, **options)
    table = cap_core.controls(out, by="last_token_pooled")
    random = table.query("series == 'random spans'").set_index("last_token_pooled")
    assert random.loc[True, "difference"] > 0.4 and random.loc[False, "difference"] == 0
    said = " ".join(table.attrs["findings"])
    assert "Random spans of the same sizes leave 100% against 100%" in said
    assert "still needs" not in said and "matter more" not in said


@given(st.integers(3, 30), st.data())
def test_random_draws_have_the_sizes_and_keep_clear(n, data):
    start = data.draw(st.integers(0, n - 2))
    end, mask = data.draw(st.integers(start + 2, n)), data.draw(st.none() | st.integers(0, n - 1))
    tokens = Tokens("x" * n, (0,) * n, (), tuple((at, at + 1) for at in range(n)), (), mask)
    taken = {*range(start, end), 0, n - 1, mask}
    room = any(taken.isdisjoint(range(at, at + end - start)) for at in range(n - (end - start)))
    draws = Segmenter("given").draws(tokens, tile([(start, end)], n))
    assert len(draws) == 5 * room
    for drawn in draws:
        [(a, b)] = [(a, b) for a, b in drawn if b - a > 1]
        assert b - a == end - start and taken.isdisjoint(range(a, b))


def test_averaged_draws_find_no_effect_where_there_is_none():
    """The sign test, which suits single outcomes, finds one here nearly every time."""
    generator, wrong = np.random.default_rng(0), []
    for _ in range(200):
        own, *draws = generator.random((6, 200)) < 0.85
        pair = pd.Series(np.mean(draws, 0)), pd.Series(own.astype(float))
        wrong.append([paired_difference(*pair, drawn)[1] < 0.05 for drawn in (True, False)])
    ours, signs = np.mean(wrong, 0)
    assert ours < 0.08 < 0.9 < signs
