"""What ``export`` writes, read back by pdfLaTeX, BibTeX, and Markdown, XML and CSV parsers."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from served import system_browser
from studies import FORMULA, HOSTILE, write_study
from typesetting import faults

import cap_core
from cap_core.figures.export.references import REFERENCES
from cap_core.pooling.analysis.control_report import analyse
from cap_core.results.catalog import SHIPPED
from cap_core.tables.exports import original

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")

RELEASED = Path(__file__).parents[1] / "released"
TEXTS = ["report.html", "table.tex", "table.csv", "methods.md", "references.bib"]
GROUPS = {"by": "kind", "paired_by": "twin"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("my secret home"))


@pytest.fixture(scope="module")
def paper(study, tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    cap_core.export(study, out, **GROUPS)
    return out


@pytest.fixture
def no_chrome(monkeypatch, tmp_path):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-chrome"))


def read(file):
    return file.read_text(encoding="utf-8")


def test_the_table_has_each_groups_numbers_and_their_tested_difference(study, paper, tmp_path):
    table = pd.read_csv(paper / "table.csv")
    assert not table["group"].str.startswith("=").any()
    pooled = table[table["series"] == "curve"]
    pooled = pooled.set_index(pooled["group"].map(original))

    rows = cap_core.read_result(study).query("clean_correct")
    assert pooled.loc[[HOSTILE, FORMULA], "survival"].tolist() == pytest.approx(
        rows.groupby("kind")["correct"].mean()[[HOSTILE, FORMULA]].tolist()
    )
    test = analyse(study, **GROUPS).contrasts.query("series == 'curve' and measure == 'survival'")
    [test] = test.itertuples()
    difference = pooled.loc[f"{test.group} − {test.against}"]
    assert difference[["survival", "survival_p_holm"]].tolist() == pytest.approx(
        [test.difference, test.p_holm]
    )
    assert len(table) == 7
    assert re.search(rf"& pooled & {test.n} & ", read(paper / "table.tex"))
    assert faults([read(paper / "table.tex")], tmp_path) == []


def test_the_figure_fits_one_column_and_shows_the_groups_names_as_typed(paper):
    if not system_browser():
        pytest.skip("no Chromium to draw with")
    picture = ElementTree.parse(paper / "figure.svg").getroot()
    assert float(picture.get("width")) / 96 * 2.54 == pytest.approx(8.5, abs=0.1)
    assert FORMULA in "".join(picture.itertext())
    assert not [tag for tag in picture.iter() if tag.tag.endswith(("script", "img", "}a"))]
    assert min(map(float, re.findall(r"font-size: ?([\d.]+)px", read(paper / "figure.svg")))) >= 8
    page = re.search(rb"/MediaBox \[0 0 ([\d.]+)", (paper / "figure.pdf").read_bytes())
    assert float(page[1]) / 72 * 2.54 == pytest.approx(8.5, abs=0.1)


def test_the_methods_give_the_revision_the_sample_and_commands_that_run(
    study, paper, cli, tmp_path
):
    manifest = json.loads(read(study / "manifest.json"))
    methods = read(paper / "methods.md")
    right = cap_core.report(study).iloc[0]
    assert manifest["model"]["revision"] in methods
    assert f"{right.n_correct} of {right.n_items} right" in methods

    commands = [shlex.split(line) for line in methods.splitlines() if line.startswith("    ")]
    assert [words[1] for words in commands] == ["sweep", "export"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BROWSER_PATH", "none")
        patch.chdir(shutil.copytree(study, tmp_path / "study").parent)
        assert cli(*commands[1][1:])[0] == 0
    assert read(tmp_path / "paper" / "table.csv") == read(paper / "table.csv")


def test_users_text_stays_text_in_markdown(study, no_chrome, tmp_path):
    copy = shutil.copytree(study, tmp_path / "study")
    manifest = json.loads(read(copy / "manifest.json"))
    manifest["warnings"] = [f"{HOSTILE}\n\n# www.example.org"]
    (copy / "manifest.json").write_text(json.dumps(manifest))
    cap_core.export(copy, tmp_path / "out", **GROUPS)
    blocks = MarkdownIt().parse(read(tmp_path / "out" / "methods.md"))
    pieces = [piece for block in blocks for piece in block.children or ()]
    assert {piece.type for piece in pieces} == {"text", "code_inline"}
    assert f"{HOSTILE} # www.example.org" in [piece.content for piece in pieces]


def test_no_file_says_where_the_users_files_lie(paper):
    assert not [file.name for file in paper.iterdir() if b"secret home" in file.read_bytes()]
    assert "--model tiny-model --items items.csv" in read(paper / "methods.md")


def test_every_citation_is_in_the_references_and_bibtex_reads_them_all(paper, tmp_path):
    text = read(paper / "methods.md").partition("## Commands")[0]
    years = set(re.findall(r"[a-z.], ((?:19|20)\d\d)[);]", text))
    assert years == set(re.findall(r"year = \{(\d+)\}", read(paper / "references.bib")))

    if not shutil.which("bibtex"):
        pytest.skip("no BibTeX")
    (tmp_path / "all.bib").write_text("".join(work.as_bibtex() for work in REFERENCES))
    (tmp_path / "all.aux").write_text("\\citation{*}\n\\bibstyle{plain}\n\\bibdata{all}\n")
    done = subprocess.run(["bibtex", "all"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Warning" in done.stdout) == (0, False)
    assert read(tmp_path / "all.bbl").count("\\bibitem") == len(REFERENCES)
    assert faults([read(tmp_path / "all.bbl")], tmp_path) == []


def test_without_chrome_the_rest_is_written_and_an_old_figure_goes(paper, no_chrome, cli, tmp_path):
    out = shutil.copytree(paper, tmp_path / "paper")
    status, printed, said = cli("export", RELEASED / "results-3" / "own", "--out", out)
    assert (status, printed) == (0, "")
    assert "plotly_get_chrome" in said
    assert "Replaced the earlier export" in said
    assert {file.name for file in out.glob("[!.]*")} == set(TEXTS)


@pytest.mark.parametrize("earlier", ["an export", "none"])
def test_an_edit_or_a_file_of_the_users_is_never_replaced(study, paper, cli, tmp_path, earlier):
    if earlier == "an export":
        shutil.copytree(paper, tmp_path, dirs_exist_ok=True)
    (tmp_path / "references.bib").write_text("mine")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    status, _, said = cli("export", study, "--out", tmp_path)
    assert status == 1
    assert "references.bib" in said
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_corpus_is_quoted_only_if_that_is_asked_for(no_chrome, tmp_path):
    trees = RELEASED / "0.1.0" / "home" / "results" / "own-trees"
    longest = max(
        cap_core.read_result(trees)["right"].str.extract(r"^([a-z ]+)$")[0].dropna(), key=len
    )
    for with_text in (False, True):
        cap_core.export(trees, tmp_path, with_text=with_text)
        assert (longest in read(tmp_path / "report.html")) is with_text


@pytest.mark.parametrize(
    "folder",
    [
        *(SHIPPED / name for name in ("gpt2-blimp-controls", "gpt2-sp-tuned", "bert-starter")),
        *(SHIPPED / name for name in ("gpt2-text", "gpt2-brackets")),
        RELEASED / "0.1.0" / "home",
        RELEASED / "results-2" / "pairs",
    ],
    ids=lambda folder: folder.name,
)
def test_every_kind_of_result_is_exported(folder, no_chrome, tmp_path):
    written = cap_core.export(folder, tmp_path / "out")
    assert [file.name for file in written] == TEXTS
    methods = read(tmp_path / "out" / "methods.md")
    for manifest in folder.rglob("manifest.json"):
        assert json.loads(read(manifest))["model"]["revision"] in methods
    assert not re.search(r"\b(nan|None)\b", methods + read(tmp_path / "out" / "table.tex"))
    assert faults([read(tmp_path / "out" / "table.tex")], tmp_path) == []


def test_revisions_share_their_methods_and_come_in_the_order_of_training(no_chrome, tmp_path):
    for step in (1000, 200):
        copy = shutil.copytree(SHIPPED / "pythia-160m-sp", tmp_path / "steps" / str(step))
        manifest = json.loads(read(copy / "manifest.json"))
        manifest["model"]["name"] += f"@step{step}"
        (copy / "manifest.json").write_text(json.dumps(manifest))
    cap_core.export(tmp_path / "steps", tmp_path / "out", level="word")
    table = pd.read_csv(tmp_path / "out" / "table.csv")
    assert list(table["result"]) == ["pythia-160m@step200", "pythia-160m@step1000"]
    methods = read(tmp_path / "out" / "methods.md")
    assert methods.count("Constituent-Aware Pooling") == 1
    assert all(f"We studied EleutherAI/{name} " in methods for name in table["result"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SHIPPED / "bert-starter", "--by", "kind"), "Leave --by out"),
        ((SHIPPED / "gpt2-sp", "--by", "kind"), "'kind'"),
        ((SHIPPED / "bert-starter", "--measure", "survival"), "Unknown measure"),
        ((SHIPPED / "examples",), "holds no result"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, tmp_path, arguments, message):
    status, _, said = cli("export", *arguments, "--out", tmp_path / "out")
    assert status == 1
    assert message in said
    assert not (tmp_path / "out").exists()
