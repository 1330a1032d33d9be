"""A study in another language, from its owner's spreadsheet to its means. Raters are simulated."""

import re

import pandas as pd
from playwright.sync_api import expect
from rating_page import at_step, type_keys
from served import CHART, press, settle, upload

from cap_core.study.design import Design
from cap_core.study.design_file import write_design
from cap_core.study.presets import IN_CONTEXT
from cap_core.study.rater_texts import Words
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_file
from cap_core.study.studies import get_study

ITEMS = {"כאב ראש": "המס הזה הוא כאב ראש גדול.", "בית ספר": "😀 הם בנו [בית ספר] חדש."}
HEBREW = str.maketrans("abcdefghijklmnopqrstuvwxyz", "אבגדהוזחטיכלמנסעפצקרשתםןףץ")


def lettered(text):
    """No translation, but it leaves no Latin letter outside the braces."""
    return re.sub(
        r"\{\w+\}|.", lambda m: m[0] if m[0][1:] else m[0].lower().translate(HEBREW), text
    )


def design_file(path):
    own = {name: lettered(IN_CONTEXT.get(name, Design.default(name))) for name in Design.LONG_TEXTS}
    questions = [q | {"text": lettered(q["text"]), "labels": {}} for q in IN_CONTEXT["questions"]]
    words = {name: lettered(text) for name, text in Words()}
    own |= {"questions": questions, "words": words, "examples": [], "practice": [], "checks": 0}
    path.write_text(write_design(Design(**own, language="he")), encoding="utf-8")
    return path


def enter(page, step):
    """A screen that needs thought ignores an Enter that comes at once."""
    expect(page.locator(f".rater[data-step={step}]")).to_be_visible()
    assert not re.search("[a-z]", page.locator("body").inner_text())
    page.wait_for_timeout(700)
    type_keys(page, "Enter")


def test_from_a_spreadsheet_to_a_table_of_means(visit, own_server, tmp_path):
    table = pd.DataFrame(ITEMS.items(), columns=["phrase", "sentence"])
    table.to_excel(tmp_path / "items.xlsx", index=False)
    address, home = own_server
    owner = visit("studies", at=address, phrases="own", design="own")
    owner.get_by_role("textbox", name="Admin password").fill("secret")
    type_keys(owner, "Enter")
    upload(owner, "A table with a column", tmp_path / "items.xlsx")
    expect(owner.locator(".preview")).to_be_visible()
    upload(owner, "A design file", design_file(tmp_path / "design.toml"))
    expect(owner.get_by_role("textbox", name="Language")).to_have_value("he")
    owner.get_by_role("textbox", name="Name").fill("mine")
    owner.get_by_role("textbox", name="Completion code").fill("1234")
    owner.get_by_role("button", name="Create the study").click()
    press(owner, "Design")
    owner.get_by_role("textbox", name="Labels, one a line").first.fill("9 = לא")
    owner.get_by_role("button", name="Save").click()
    expect(owner.get_by_role("alert")).to_contain_text("a label lies outside the scale")
    owner.get_by_role("textbox", name="Labels, one a line").first.fill("0 = לא")
    owner.get_by_role("button", name="Save").click()
    expect(owner.get_by_text("Saved “mine”")).to_be_visible()
    press(owner, "Preview")
    for step in ("consent", "instructions"):
        owner.locator(f"[data-step={step}] .next").click()
    expect(owner.locator(".rating .ends").first).to_have_text("0: לא")
    database = open_file(home / "ratings.sqlite")
    study = get_study(database, "mine")
    assert read_records(database, study).raters.empty
    owner.get_by_role("button", name="Open to raters").click()
    expect(owner.get_by_text("Raters can start now")).to_be_visible()

    page = visit(at=address, width=360, study=study.key)
    page.set_viewport_size({"width": 360, "height": 520})
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.keyboard.type("77")
    for step in ("id", "consent", "instructions"):
        enter(page, step)
    assert page.locator("html").evaluate("root => [root.lang, root.dir]") == ["he", "rtl"]
    given = {}
    for number, keys in ((1, "052"), (2, "431")):
        at_step(page, lettered(Words().item).format(number=number, total=2))
        phrase = page.locator(".rating .phrase mark").text_content()
        type_keys(page, *keys, "Enter")
        expect(page.get_by_role("alert")).to_have_text(lettered(Words().unanswered))
        for part in (".phrase", ".missed", "[role=alert]", ".next"):
            expect(page.locator(f".rating {part}")).to_be_in_viewport(ratio=0.99)
        page.keyboard.type("b <3")
        type_keys(page, "Enter")
        given[phrase] = [*map(int, keys), "b <3"]
    enter(page, "finish")
    expect(page.locator(".next")).to_contain_text(lettered(Words().copied))
    assert page.evaluate("navigator.clipboard.readText()") == "1234"
    rows = read_records(database, study).export().set_index("phrase")
    answers = rows[["rating", "rating_word_1", "rating_word_2", "paraphrase"]]
    assert answers.T.to_dict("list") == given
    assert given.keys() == ITEMS.keys()

    press(owner, "Results")
    press(owner, "A table of scores")
    table.assign(score=[0.25, 0.75]).drop(columns="sentence").to_csv(tmp_path / "scores.csv")
    upload(owner, "phrases and scores", tmp_path / "scores.csv")
    expect(owner.locator(CHART)).to_be_visible()
    expect(owner.locator(".items b")).to_have_text(list(ITEMS))
    settle(owner)
    with owner.expect_download() as download:
        owner.get_by_role("button", name="CSV").last.click()
    means = pd.read_csv(download.value.path())
    assert list(means["rating_mean"]) == [given[phrase][0] for phrase in ITEMS]
    assert list(means["other_score"]) == [0.25, 0.75]
    owner.get_by_role("button", name="Sign out").click()
    expect(owner.get_by_role("textbox", name="Admin password")).to_be_visible()
    expect(owner.locator(".items")).to_have_count(0)
