import gzip
import io
import json
import random
import re
import tracemalloc
import unicodedata
from itertools import groupby, pairwise

import oracle
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import tiny
import transformers

import cap_core
from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.base.progress import silent
from cap_core.engine.variants import Variant
from cap_core.jobs.parts import Part
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.running_text.run import run_text_sweep
from cap_core.pooling.running_text.windows import windows_of

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
CHINESE = "我们今天去北京大学，他说世界很大。我喜欢在图书馆学习历史。" * 6
GERMAN = "Der alte Hund schläft nicht auf dem Boden, weil es dort immer sehr kalt ist. " * 6


def prose(n_words, seed=0):
    generator, words = random.Random(seed), [*tiny.WORDS, "catfish", "tea_tree", "dogfight."]
    return " ".join(generator.choices(words, k=n_words))


@pytest.fixture(scope="module")
def model(tiny_folders):
    return cap_core.load_model(tiny_folders["gpt2"], device="cpu")


@pytest.fixture
def sweep(model, tmp_path):
    def run(text, name="result", model=model, **options):
        file = tmp_path / f"{name}.txt"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        options = {"layers": [1], "protocols": ["mean"], "window": 24} | options
        return cap_core.sweep(model, text=file, out=tmp_path / name, **options)

    return run


def word_spans(tokenizer, text):
    """After one start token. A token belongs to the word in which, or before which, it begins."""
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    ends = [word.end() for word in re.finditer(r"\S+", text)]
    words = [sum(end <= start for end in ends) for start, _ in encoded["offset_mapping"]]
    edges = [0, 1]
    for _, members in groupby(words):
        edges.append(edges[-1] + len(list(members)))
    return encoded["input_ids"], list(pairwise(edges))


@pytest.mark.parametrize(
    ("family", "variant"),
    [("gpt2", {}), ("llama", {}), ("llama", {"positions": "original", "norm_preserving": True})],
)
def test_it_equals_a_model_that_never_sees_the_future(sweep, tiny_folders, family, variant):
    """The oracle is given only the text before each token that it predicts."""
    folder, text = tiny_folders[family], prose(20)
    result = sweep(text, model=folder, layers=[0, 3], protocols=["max", "mean"], **variant)
    plain, rows = oracle.plain_model(folder), cap_core.read_result(result)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    start = tokenizer.convert_tokens_to_ids("<s>") if family == "llama" else 0
    assert rows["window"].nunique() > 1
    for row in rows.itertuples():
        ids, spans = word_spans(tokenizer, text[row.start : row.end])
        ids, sums = [start, *ids], [0, 0, 0]
        for count, (_, end) in enumerate(spans[:-1], 1):
            clean = oracle.run(plain, end, [], ids[:end]).logits[0, -1].log_softmax(-1)
            pooled = oracle.pooled_logits(
                plain, ids[:end], spans[:count], row.layer, row.protocol, Variant(**variant)
            ).log_softmax(-1)
            found = clean[ids[end]], pooled[ids[end]], (clean.exp() * (clean - pooled)).sum()
            sums = [total + float(each) for total, each in zip(sums, found, strict=True)]
        stored = [row.clean_log_probability, row.log_probability, row.kl]
        assert stored == pytest.approx(sums, abs=2e-3)
        assert (row.n_tokens, row.n_groups) == (len(ids) - 1, len(spans) - 1)
        assert row.n_predictions == len(spans) - 1
    assert rows["kl"].max() > 0.1


def test_the_rest_of_the_last_word_changes_no_prediction(sweep):
    one, other = (
        cap_core.read_result(sweep(f"the catfish tea_tree dog_{end}", end))
        for end in ("king", "fish_knife")
    )
    measures = ["n_predictions", "log_probability", "kl"]
    assert one["kl"].item() > 0
    pd.testing.assert_frame_equal(one[measures], other[measures], atol=1e-4)


def test_the_report_weighs_predictions_and_clusters_them_by_window(sweep):
    result = sweep(prose(200), layers=[0, 3], levels=["word", "random"])
    rows, table = cap_core.read_result(result), cap_core.report(result)
    assert len(table) == 4
    for row in table.itertuples():
        own = rows[(rows["level"] == row.level) & (rows["layer"] == row.layer)]
        own = own.assign(y=(own.log_probability - own.clean_log_probability) / own.n_predictions)
        fit = smf.wls("y ~ 1", own, weights=own.n_predictions).fit(cov_type="HC1", use_t=True)
        interval = row.log_probability_change_ci_low, row.log_probability_change_ci_high
        assert row.log_probability_change == pytest.approx(fit.params.iloc[0])
        assert interval == pytest.approx(tuple(fit.conf_int().iloc[0]))
        assert row.mean_kl == pytest.approx(own.kl.sum() / own.n_predictions.sum())
        before, after = own.n_tokens.sum(), own.n_groups.sum()
        assert row.token_reduction == pytest.approx(1 - after / before)
        passes = row.layer * before + (4 - row.layer) * after
        assert row.work_saved == pytest.approx(1 - passes / (4 * before))
    assert table["token_reduction"].nunique() == 1
    assert table["mean_kl"].nunique() == 4


def test_a_stopped_run_resumes_and_jobs_share_one(sweep, model, tmp_path):
    whole = sweep(prose(150), shard_size=2, limit=9)
    settings = TextSettings(**json.loads((whole / "manifest.json").read_text())["settings"])
    out, seen = tmp_path / "stopped", []

    def stop(what, done, total):
        if what.startswith("Sweeping") and done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_text_sweep(settings, out, progress=stop, model=model)
    with pytest.raises(CapError, match="2 of 5 shards"):
        cap_core.report(out)
    assert run_text_sweep(settings, out, model=model, part=Part(1, 2)).missing_shards() == [3]
    run_text_sweep(settings, out, progress=lambda *update: seen.append(update), model=model)
    assert [done for what, done, _ in seen if what.startswith("Sweeping")] == [7, 8, 9]
    pd.testing.assert_frame_equal(cap_core.read_result(out), cap_core.read_result(whole))
    with pytest.raises(CapError, match="other settings"):
        sweep(prose(150).replace("king", "tree", 1), shard_size=2, limit=9)


def test_the_result_holds_no_text(sweep):
    result = sweep("zebra " + GERMAN, levels=["phrase"], parser="spacy")
    manifest = (result / "manifest.json").read_text()
    assert "do not look like English" in manifest
    assert not re.search("zebra|Hund|Boden", manifest + cap_core.read_result(result).to_csv())


def test_a_file_gives_one_result_however_it_was_saved(sweep):
    text = f"{prose(30)}\ncafé {prose(30, 1)}\n"
    saved = {
        "windows": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "padded": text.replace("\n", " \t\n").encode(),
        "wide": text.encode("utf-16"),
        "mac": unicodedata.normalize("NFD", text).encode(),
        "packed": gzip.compress(text.encode()),
    }
    expected = cap_core.read_result(sweep(text))
    for name, data in saved.items():
        pd.testing.assert_frame_equal(cap_core.read_result(sweep(data, name)), expected)


def test_chinese_words_are_found_by_dictionary(sweep):
    rows = cap_core.read_result(sweep("我们今天去北京大学，他说世界很大。", window=100))
    assert 8 <= rows["n_groups"].item() <= 11
    with listening() as heard:
        sweep(CHINESE, "characters", parser="spacy:blank:zh")
    assert any("each character for a word" in notice.text for notice in heard)
    assert any("first byte of a character" in notice.text for notice in heard)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a b", {"broadcast": True}, "would see the text that it is to predict"),
        ("a b", {"site": "mlp-output"}, "--site does not apply"),
        ("a b", {"controls": True}, "--controls does not apply"),
        ("a b", {"items": [("a", "b")]}, "--items does not apply"),
        ("a b", {"window": 500}, "at most 255 tokens"),
        ("a b", {"layers": [4]}, "0 to 3"),
        (" \n", {}, "is empty"),
        ('{"text": "a b"}', {}, "is JSON"),
        ("café".encode("cp1252"), {}, "Save it in UTF-8"),
        (GERMAN, {"levels": ["phrase"], "window": 128}, "knows only English"),
        (CHINESE, {"parser": "spacy:blank:en", "window": 128}, "does not find the words"),
        ("བོད་སྐད་ནི་བོད་ཀྱི་སྐད་ཡིག་ཡིན།" * 5, {}, "cannot be found"),
    ],
)
def test_what_would_give_a_wrong_result_is_refused(sweep, tmp_path, text, options, message):
    with pytest.raises(CapError, match=message):
        sweep(text, **options)
    assert not (tmp_path / "result").exists()


def test_memory_is_flat_in_the_length_of_the_text(model, tmp_path):
    peaks = []
    for n_words in (2_000, 20_000):
        file = tmp_path / f"{n_words}.txt"
        file.write_text(prose(n_words))
        tracemalloc.start()
        with windows_of(str(file), model.tokenizer.token_starts, 128, silent) as windows:
            assert sum(1 for _ in windows.read(range(windows.count))) > n_words / 128
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < file.stat().st_size / 4


def test_the_command_sweeps_and_reports(cli, tiny_folders, tmp_path):
    (file := tmp_path / "story.txt").write_text(prose(150))
    arguments = "--model", tiny_folders["gpt2"], "--window", 24, "--layers", 2
    status, out, err = cli("sweep", "--text", file, *arguments, "--out", tmp_path / "out")
    assert (status, out) == (0, f"{tmp_path / 'out'}\n")
    assert "windows of up to 24 tokens" in err
    table = pd.read_csv(io.StringIO(cli("report", tmp_path / "out")[1]))
    assert list(table["protocol"]) == ["max", "mean", "sum"]
    assert (table["mean_kl_ci_low"] < table["mean_kl"]).all()
    assert "Give its file as --text" in cli("sweep", "--task", "hp", "--window", 24)[2]
    assert "--task does not apply" in cli("sweep", "--task", "hp", "--text", file)[2]
