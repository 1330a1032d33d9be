import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from served import CHART, click_point, plotted, press, settle

import cap_core
from cap_core.composition.embedding import score_pairs
from cap_core.composition.phrase_scores import stored_probes
from cap_core.figures import numbers
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED

BERT = SHIPPED / "bert-probes"


def reported(by=None, folder=BERT):
    return cap_core.report(folder, by=by).query("representation == 'avg' and probe == 'aff'")


def test_probes_stand_beside_the_papers_values(visit):
    page, row = visit("probes"), reported().iloc[0]
    expect(page.locator(f"{CHART} .subplot")).to_have_count(3)
    ours, paper = plotted(page)[:2]
    assert (ours["y"][4], ours["x"][4], paper["x"][4]) == ("Affine", row.error_ratio, 0.2098)
    assert ours["marker"]["symbol"] == ["circle"] * 4 + ["star", "circle"]

    page.get_by_role("button", name="PDF").first.press("Enter")
    printed = page.frame_locator("iframe.printed").locator("svg").first
    for words in ("bert-base-uncased", "Token average", "95% intervals", "★ best", "◇ paper"):
        expect(printed).to_contain_text(words)

    page.get_by_text("CLS or last token", exact=True).click()
    expect(page.locator(".numbers")).to_contain_text("probably a misprint")
    press(page, "Cosine")
    expect(page.locator(".numbers tbody tr").first).to_contain_text("paper 0.9069")
    assert plotted(page)[0]["x"][4] == row.cosine

    press(page, "Learning curves")
    expect(page.locator(".numbers tbody tr").first).to_contain_text("paper 0.9063")
    line = next(trace for trace in plotted(page) if trace.get("name") == "Affine")
    assert line["y"] == list(reported("train_share")["cosine"])

    press(page, "Weights")
    expect(page.locator(CHART)).to_contain_text("Share of the weight")
    settle(page)
    assert [trace["x"][0] for trace in plotted(page)] == [row.left_weight, row.right_weight]


@pytest.mark.slow
def test_twelve_scatter_plots_are_all_drawn(visit):
    names = ("bert", "roberta", "gpt2")
    models = [f"{name}-{kind}" for name in names for kind in ("probes", "layers")]
    page = visit("probes", models=models, vectors=["avg", "cls"])
    expect(page.locator(f"{CHART} .subplot").filter(has=page.locator(".point"))).to_have_count(12)
    expect(page.locator(f"{CHART} canvas")).to_have_count(0)


@pytest.mark.slow
def test_every_layer_is_shown(visit):
    page = visit("probes", view="layers")
    line = next(trace for trace in plotted(page) if trace.get("name") == "Affine")
    assert line["y"] == list(reported(folder=SHIPPED / "bert-layers")["error_ratio"])
    assert line["x"] == list(range(13))


@pytest.mark.slow
def test_from_a_rule_to_its_phrases(visit):
    page = visit("types")
    rules = reported("rule").query("n_phrases >= 200")
    rules = rules[~rules["rule"].str.contains(r"> →")]
    assert plotted(page)[0]["x"] == list(rules["error"][:8])
    click_point(page, chart=0, line=0, point=2)
    expect(page.locator(".type")).to_have_attribute("title", rules["rule"].iloc[2])
    expect(page.locator(".type")).to_contain_text(f"n = {rules['n_phrases'].iloc[2]:,}")

    page = visit("types", type="NP → NNP NNP", versus="NP → DT NN", min_rule=500)
    expect(page.locator(CHART).last).to_contain_text("noun phrase: determiner + noun")
    page.get_by_label("Search").fill("New  York")
    page.keyboard.press("Enter")
    expect(page.locator(".items tbody tr").first.locator(".child")).to_have_text(["new", "york"])
    settle(page)
    page.reload()
    expect(page.locator(".items tbody tr").first.locator(".child")).to_have_text(["new", "york"])
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").nth(1).click()
    saved = pd.read_csv(download.value.path())
    assert set(saved["rule"]) == {"NP → NNP NNP"}
    assert saved["view"].str.contains("proper noun; holding “new york”").all()


@pytest.mark.slow
def test_entities_and_length(visit):
    page = visit("types", view="entity", adjust="true", shown=20)
    expected = reported("is_entity").set_index("is_entity")["adjusted"]
    assert plotted(page)[0]["x"][:2] == [expected[True], expected[False]]
    expect(page.locator(CHART).first).to_contain_text("People")

    press(page, "Length")
    expect(page.get_by_text("The paper’s value is 0.7143")).to_contain_text(
        f"{reported()['length_spearman'].iloc[0]:.3f}"
    )
    settle(page)
    click_point(page, chart=0, line=0, point=3)
    expect(page.get_by_role("combobox", name="Type", exact=True)).to_have_value("5 words")
    expect(page.locator(".items .prompt")).to_have_text([re.compile(r"^(\S+ ){4}\S+$")] * 10)


def test_a_typed_sentence_is_scored_by_the_real_model(visit, bert):
    page = visit("sentence")
    page.get_by_label("A sentence, or a bracketed tree").fill("The cat kicked the bucket")
    page.keyboard.press("Enter")
    folder = open_result(BERT)
    probes = stored_probes(bert, folder.manifest, folder.read("fits"))
    left, right = ["the cat", "the", "kicked", "the"], ["kicked the bucket", "cat", "the bucket"]
    errors = score_pairs(bert, probes, left, [*right, "bucket"])["avg"][12]["aff"]
    expect(page.locator(".scored .bar span")).to_have_text([numbers.cosine(1 - e) for e in errors])
    expect(page.locator(".scored .bar b")).to_have_text(
        ["clause", "noun phrase", "verb phrase", "noun phrase"]
    )
    assert page.locator(".scored .bar").first.get_attribute("title").endswith("S → NP VP")

    peers = cap_core.read_result(BERT).query(
        "representation == 'avg' and probe == 'aff' and rule == 'NP → DT NN' and n_words == 2"
    )
    percentile = numbers.ordinal((peers["error"] > errors[1]).mean())
    expect(page.locator(".scored .bar small").nth(1)).to_have_text(percentile)
    expect(page.locator(".items")).to_contain_text(f"{len(peers):,} of this rule with 2 words")
    colours = page.locator(".scored .bar").evaluate_all(
        "bars => bars.map(bar => getComputedStyle(bar).backgroundColor)"
    )
    assert len(set(colours)) == 4


def test_a_long_tree_is_whole_on_a_phone_and_stays_text(visit):
    words = ["$5", "$6", "a:b", "*x*", ":smile:", "<s>", *["beans"] * 34]
    page = visit("sentence", width=390, text=f"(X (<b> {') (NN '.join(words)}))")
    expect(page.locator(".scored .word")).to_have_text(words)
    boxes = page.locator(".scored :is(.bar, .word)").evaluate_all(
        "parts => parts.map(part => part.getBoundingClientRect())"
    )
    assert len(boxes) == 40 + 39
    assert all(0 < box["left"] < box["right"] < 390 and box["height"] < 50 for box in boxes)


@pytest.mark.parametrize(
    ("text", "message"),
    [("(S (NP (NN a)) (VB b)", "missing a closing bracket"), ("a " * 99, "limit is 60")],
)
def test_a_bad_sentence_is_explained(visit, text, message):
    expect(visit("sentence", text=text).get_by_role("alert")).to_contain_text(message)


@pytest.mark.slow
def test_with_nothing_downloaded_and_a_result_of_ones_own(
    visit, bare_server, tmp_path, tiny_encoders
):
    trees, address = tmp_path / "<i>$x$.mrg", bare_server.address
    trees.write_text("".join(f"(<s>$a$ (NN *{n}*) (NN :smile:))" for n in range(12)))
    out = bare_server.home / "results" / "own"
    cap_core.probe(tiny_encoders["bert"], probes=["add"], treebank=trees, out=out)

    page = visit("types", at=address)
    expect(page.locator(CHART).first).to_contain_text("noun phrase: ")
    expect(page.get_by_role("button", name="Fetch the treebank sample")).to_be_visible()
    expect(page.locator(".items td").first).to_have_text(re.compile(r"wsj_\d+.mrg, sentence"))
    expect(visit("sentence", at=address).locator(".scored")).to_contain_text("beans")

    page = visit("types", at=address, model="my/own")
    expect(page.locator(CHART).first).to_contain_text("<s>$a$: noun + noun")
    expect(page.locator(".child.right")).to_have_text([":smile:"] * 10)
    page = visit("probes", at=address, models="my/own")
    expect(page.locator(f"{CHART} .annotation").first).to_contain_text("<i>$x$.mrg")
    visitor = visit(
        "sentence", at=address, model="my/own", headers={"X-Forwarded-For": "127.0.0.2"}
    )
    expect(visitor.get_by_role("combobox", name="Model")).to_have_value("bert-base-uncased")
