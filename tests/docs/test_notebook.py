import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_notebook_goes_from_a_table_to_a_figure(tmp_path, gpt2):
    """Its sweep finds the shipped one finished, which also shows that that is of the same table."""
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    docs = tmp_path / "docs"
    shutil.copytree(ROOT / "assets" / "idioms-sweep", docs / "idioms")
    notebook = nbformat.read(ROOT / "docs" / "first-figure.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": docs}}).execute()

    outputs = [out for cell in notebook.cells for out in cell.get("outputs", ())]
    printed = "".join(out.get("text", "") for out in outputs)
    assert printed.count("cannot settle whether pooling costs “idiom” and “literal”") == 2
    shown = (out.get("data", {}).get("application/vnd.plotly.v1+json") for out in outputs)
    [figure] = filter(None, shown)
    assert {"idiom, pooled", "literal, deleted"} <= {line.get("name") for line in figure["data"]}
    assert "“pair”" in (docs / "paper" / "methods.md").read_text(encoding="utf-8")
