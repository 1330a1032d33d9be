"""The shipped results are what the recipe lists, and what today's code computes."""

import pytest

import cap_core
from cap_core.base.settings import ASSETS
from cap_core.composition.embedding import score_pairs
from cap_core.composition.phrase_scores import stored_probes
from cap_core.composition.summary import summarise_fits
from cap_core.corpora.tasks import TASKS
from cap_core.models.encoder import load_encoder
from cap_core.pooling.live.replies import reply_all
from cap_core.pooling.sweep.options import Method
from cap_core.recipes.examples import SentenceExample, read_example
from cap_core.recipes.making_examples import make_example, make_sentence_example
from cap_core.recipes.recipe import SHIPPED_RECIPE, read_recipe
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED
from cap_core.results.folder import find_results

RECIPE = read_recipe(SHIPPED_RECIPE)


def test_the_recipe_lists_every_shipped_result():
    stored = {path.name: open_result(path).manifest.settings for path in find_results(SHIPPED)}
    assert stored == RECIPE.sweeps | RECIPE.texts | RECIPE.findings | RECIPE.probes | RECIPE.scores
    examples = {file.stem: read_example(file).settings for file in SHIPPED.glob("examples/*")}
    assert examples == RECIPE.examples
    assert {file.stem for file in SHIPPED.glob("sentences/*")} == RECIPE.sentences.keys()
    assert {file.stem for file in SHIPPED.glob("trees/*")} == RECIPE.trees.keys()
    assert sum(file.stat().st_size for file in ASSETS.rglob("*")) < 40e6


@pytest.mark.parametrize("name", RECIPE.sweeps)
def test_a_sweep_is_whole_and_its_sampled_rows_come_out_the_same_today(gpt2, wordnet, parser, name):
    manifest = open_result(SHIPPED / name).manifest
    settings, rows = manifest.settings, cap_core.read_result(SHIPPED / name)
    assert manifest.parser in (parser.name, None)
    assert rows["prompt"].isna().all()
    pooled = rows.dropna(subset="layer")
    n_settings = len(settings.levels) * len(settings.protocols) * len(manifest.layers)
    assert len(pooled) == rows.drop_duplicates("item")["clean_correct"].sum() * n_settings
    assert not any("'" in text for text in manifest.warnings)  # which would quote the corpus
    if manifest.model.revision != gpt2.info.revision or settings.task not in TASKS:
        return
    task = TASKS[settings.task]
    kept = {*Method.model_fields, "join_last_token", "phrase_rule"} - {"targets"}
    options = settings.model_dump(include=kept)
    for row in pooled.sample(3, random_state=0).itertuples():
        setting = {"layer": row.layer, "protocol": row.protocol, "level": row.level} | options
        subject = task.subject(wordnet[row.synset])
        today = cap_core.cap(gpt2, subject, template=manifest.template, **setting)
        assert today.clean[0].probability == pytest.approx(row.clean_target_probability, rel=1e-2)
        assert (today.pooled[0].token, len(today.spans)) == (
            row.prediction,
            len(row.span_sizes.split()),
        )


@pytest.mark.parametrize("name", ["bert-probes", "gpt2-layers"])
def test_sampled_phrases_score_the_same_today(name):
    folder = open_result(SHIPPED / name)
    assert folder.read("phrases")[["left", "right"]].isna().all(axis=None)
    encoder = load_encoder(folder.manifest.model.name)
    probes = stored_probes(encoder, folder.manifest, folder.read("fits"))
    rows = cap_core.read_result(folder.path).query("fold == 0 and n_words < 6 and layer > 0")
    rows = rows.sample(24, random_state=0)
    today = score_pairs(encoder, probes, list(rows["left"]), list(rows["right"]))
    errors = [today[r.representation][r.layer][r.probe][i] for i, r in enumerate(rows.itertuples())]
    assert errors == pytest.approx(list(rows["error"]), rel=1e-2)


@pytest.mark.parametrize("name", RECIPE.probes)
def test_no_probe_does_worse_than_one_that_it_contains(name):
    rows = summarise_fits(open_result(SHIPPED / name).read("fits"))
    cosine = rows.pivot(index=["representation", "layer"], columns="probe", values="cosine")
    assert (cosine["lin"] > cosine[["add", "w1", "w2"]].max(axis=1) - 1e-4).all()
    assert (cosine["aff"] > cosine["lin"] - 1e-4).all()


def test_a_stored_sentence_comes_out_the_same_today():
    stored = SentenceExample.model_validate_json((SHIPPED / "sentences/beans.json").read_bytes())
    assert stored.settings == RECIPE.sentences["beans"]
    settings = stored.settings.model_copy(update={"results": ("bert-probes",)})
    today = make_sentence_example(settings, SHIPPED, "cpu")
    assert today.sentences == stored.sentences
    old, new = (example.errors["bert-probes"]["avg"][12]["aff"] for example in (stored, today))
    assert new == pytest.approx(old, rel=1e-3)


def test_a_stored_example_comes_out_the_same_today(gpt2, tiny_folders):
    stored = read_example(SHIPPED / "examples" / "labrador.json")
    asked, old = zip(*stored.live.replies[::23], strict=True)
    assert [reply.pooled.probability for reply in reply_all(gpt2, asked)] == pytest.approx(
        [reply.pooled.probability for reply in old], rel=1e-2
    )
    settings = stored.settings.model_copy(update={"model": str(tiny_folders["gpt2"])})
    today = make_example(settings, "cpu")
    assert (today.tokens.text, today.parse) == (stored.tokens.text, stored.parse)
    assert {q.protocol for q, _ in today.live.replies} == {q.protocol for q in asked}
