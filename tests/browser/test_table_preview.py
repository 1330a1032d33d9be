"""An uploaded table's roles are asked for, with a preview."""

import io

import pandas as pd
from playwright.sync_api import expect
from served import app_server, choose, press, settle, upload


def test_unclear_ratings_are_imported_once_their_columns_are_chosen(
    visit, cli, tmp_path, monkeypatch
):
    (tmp_path / "r.csv").write_text("who,Status,red herring,<b>tall</b> tree\nann,1,1,3\n")
    with app_server(tmp_path, CAP_HOME=tmp_path, CAP_ADMIN_PASSWORD="open sesame") as address:
        page = visit("studies", at=address)
        page.get_by_role("textbox", name="Password").fill("open sesame")
        page.keyboard.press("Enter")
        press(page, "Import ratings")
        expect(page.get_by_role("button", name="Import", exact=True)).to_be_visible()
        upload(page, "Ratings", tmp_path / "r.csv")
        expect(page.locator(".preview th").last).to_have_text("<b>tall</b> tree")
        expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
        settle(page)
        choose(page, "Rater column", "who")
        settle(page)
        choose(page, "Columns to leave out", "Status")
        page.keyboard.press("Escape")
        expect(page.get_by_text("and as phrases 'red herring', '<b>tall</b> tree'")).to_be_visible()
        settle(page)
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("Read 2 ratings of 2 phrases")).to_be_visible()
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    stored = pd.read_csv(io.StringIO(cli("ratings", "export")[1]))
    assert stored[["rater", "rating"]].values.tolist() == [["ann", 1], ["ann", 3]]
