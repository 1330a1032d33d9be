"""Controls, information, replication and uploaded items."""

import io
import math

import pandas as pd
import pytest
from playwright.sync_api import expect
from served import CHART, choose, plotted, press, settle, upload

import cap_core
from cap_core.replication.tables import read_replication
from cap_core.results.catalog import SHIPPED

AWKWARD = "$5 or $6 a:b *x* :smile: <s>"


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).last.click()
    return download.value.path().read_text(encoding="utf-8-sig")


def lines(page, chart=0):
    return {trace["name"]: trace["y"] for trace in plotted(page, chart) if "name" in trace}


def test_controls_show_the_commands_numbers_and_split(visit, cli):
    page = visit("controls")
    expected = pd.read_csv(io.StringIO(cli("controls", SHIPPED / "gpt2-hp")[1]))
    for name, series in (("Words pooled", "curve"), ("Random spans", "random spans")):
        assert lines(page)[name] == pytest.approx(
            list(expected.survival[expected["series"] == series])
        )
    saved = pd.read_csv(io.StringIO(downloaded(page, "CSV")))
    assert saved.pop("view").str.contains("gpt2").all()
    shared = ["layer", "n", "survival", "survival_ci_low", "survival_ci_high"]
    pd.testing.assert_frame_equal(saved[shared], expected[shared])
    page.get_by_text("Paired tests").click()
    assert r"\caption{gpt2, " in downloaded(page, "LaTeX")

    choose(page, "Split by", "Copying")
    titles = ["Answer in the prompt", "Answer not in the prompt"]
    expect(page.locator(f"{CHART} .annotation")).to_contain_text(titles)
    press(page, "Token reduction")
    expect(page.locator(f"{CHART} .legend").first).to_contain_text("gpt2-large")


@pytest.mark.slow
def test_a_fine_tuned_model_is_drawn_with_its_original_on_the_same_items(visit):
    page = visit("curves", models="gpt2-hp-tuned", tasks="hp", levels="word")
    tuned, original = (
        cap_core.read_result(SHIPPED / name) for name in ("gpt2-hp-tuned", "gpt2-hp")
    )
    same = original[original["item"].isin(tuned["item"])].query("level == 'word' and layer == 11")
    assert lines(page)["gpt2 · same items"][11] == pytest.approx(same["correct"].mean())
    assert "gpt2 · fine-tuned" in lines(page)


@pytest.mark.slow
def test_information_and_replication_show_stored_numbers(visit):
    page = visit("information")
    expected = cap_core.report(SHIPPED / "gpt2-idm-controls", by="information")
    assert lines(page)["Definitions"] == pytest.approx(list(expected["gain"]))

    page.get_by_role("link", name="Do the papers hold?").click()
    press(page, "Differs")
    differing = [claim for claim in read_replication().pooling if claim.verdict == "differs"]
    expect(page.locator("tr:not(.other) .outcome")).to_have_text(["✗ Differs"] * len(differing))
    expect(page.locator(".claims").first).to_contain_text(f"n = {differing[0].ours.n:,}")


def test_an_items_link_opens_the_live_page_on_its_variant(visit, gpt2):
    model = "gpt2-hp-attention-output"
    page = visit("curves", models=model, tasks="hp", protocols="sum", layer=8, point="true")
    row = page.locator(".items tbody tr").first
    expect(row.locator(".lost")).not_to_contain_text("…")  # the model finishes the word
    settle(page)
    prompt, wrong = row.locator(".prompt").inner_text(), row.locator(".lost").text_content()
    row.get_by_role("link").click()
    expect(page.locator(".after .token").first).to_have_text(wrong)
    setting = {"layer": 8, "protocol": "sum", "site": "attention-output"}
    setting["start_token"] = "tokenizer"
    word = page.locator(".after .token").first.text_content()
    expected = cap_core.cap(gpt2, prompt, answer=word, **setting).answer.pooled_log_probability
    shown = float(page.locator(".after data").first.get_attribute("value"))
    assert math.log(shown) == pytest.approx(expected, abs=1e-2)


@pytest.mark.slow
def test_an_upload_is_swept_by_its_groups_and_can_be_cancelled(visit, own_server, tmp_path):
    names = {"she": ["Mary Smith", "Anna White"], "he": ["John Brown", "Paul Green"]}
    kinds = {"she": AWKWARD, "he": "men"}
    rows = [(f"So {n} said", who, "it", n, kinds[who]) for who in names for n in names[who]]
    items = pd.DataFrame(rows, columns=["prompt", "target", "foil", "spans", "kind"])
    items.to_csv(file := tmp_path / "<b>mine.csv", index=False)
    (tmp_path / "bad.csv").write_text("prompt,target\na dog is a,\n")

    page = visit("items", at=own_server.address)
    upload(page, "table of prompts", tmp_path / "bad.csv")
    expect(page.get_by_role("alert")).to_contain_text("bad.csv, row 2: The target is empty")
    upload(page, "table of prompts", file)
    expect(page.locator(".prompt").first).to_contain_text("So Mary Smith said she")
    settle(page)
    page.get_by_role("button", name="Run the sweep").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Stopped. Run it again")).to_be_visible()
    assert not (own_server.home / "results").exists()
    page.get_by_role("button", name="Run the sweep").click()
    expect(page.locator(f"{CHART} .gtitle").first).to_contain_text("<b>mine.csv", timeout=180_000)

    report = cap_core.report(own_server.home / "results", by="kind").query("protocol == 'average'")
    men = list(report.query("kind == 'men'")["grouped_accuracy"])
    choose(page, "Split by", "kind")
    expect(page.locator(".found")).to_contain_text(f"“{AWKWARD}”")
    settle(page)
    assert lines(page)["men, pooled"] == pytest.approx(men)
    page.get_by_role("link", name="Test it against the controls").click()
    expect(page.locator(f"{CHART} .annotation").first).to_contain_text(AWKWARD)

    visitor = visit("items", at=own_server.address, headers={"X-Forwarded-For": "203.0.113.9"})
    upload(visitor, "table of prompts", file)
    visitor.get_by_role("button", name="Run the sweep").click()
    expect(visitor.get_by_role("combobox", name="Your sweeps (1)")).to_be_visible()
    choose(visitor, "Split by", "kind")
    expect(visitor.locator(".found")).to_contain_text("described and not compared")
    visitor.reload()
    expect(visitor.locator(f"{CHART} .gtitle").first).to_contain_text("<b>mine.csv")
    assert lines(visitor)["men"] == pytest.approx(men)
