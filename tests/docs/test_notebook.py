from pathlib import Path

import nbformat
from nbclient import NotebookClient

import cap_core

NOTEBOOK = Path(__file__).parents[2] / "docs" / "first-figure.ipynb"


def test_the_notebook_goes_from_a_prompt_to_a_figure(tmp_path, gpt2):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
    drawn, lens = (data["text/html"] for data in outputs if "<table" in data.get("text/html", ""))
    assert "lab|rador" in drawn and "probability" in lens
    one, many = filter(None, (data.get("application/vnd.plotly.v1+json") for data in outputs))
    assert one["layout"]["title"]["text"] == "The probability of “dog”"
    assert [line["name"] for line in many["data"]] == ["mean", "last"]
    n_correct = cap_core.report(tmp_path / "hypernyms")["n_correct"].iloc[0]
    assert many["layout"]["title"]["text"].endswith(f"(n = {n_correct})")
