"""A link of 0.1.0, which holds labels, opens the same view as one that holds ids."""

import pages
import pytest

LAYERS = "gpt2 · 13 layers · sample of 2,000"
LINKS = [
    ("probes", {"view": ("Layers", "layers"), "layered": (LAYERS, "gpt2-layers")}),
    ("probes", {"models": ("bert-base-uncased · trees.mrg", "my/own-trees")}),
    (
        "types",
        {
            "model": (LAYERS, "gpt2-layers"),
            "view": ("Entities", "entity"),
            "order": ("Commonest", "commonest"),
            "type": ("Dates", "DATE"),
            "versus": (["Not a named entity"], ["none"]),
        },
    ),
    ("types", {"view": ("Length", "length"), "type": ("5 words", "5")}),
    ("people", {"data": ("Study: simulated", "study/simulated"), "probe": ("Sum", "add")}),
    ("people", {"data": ("Try it", "try-it")}),
    ("try", {"phrases": ("Starter set", "starter"), "model": ("gpt2", "gpt2-probes")}),
    ("studies", {"job": ("New study", "new"), "phrases": ("My own file", "own")}),
    ("studies", {"name": ("simulated", "simulated"), "part": ("Pilot", "pilot")}),
]


@pytest.mark.parametrize(("path", "link"), LINKS, ids=str)
def test_labels_and_ids_choose_the_same(stored_home, monkeypatch, path, link):
    monkeypatch.setenv("CAP_ADMIN_PASSWORD", "x")
    old, new = ({key: both[side] for key, both in link.items()} for side in (0, 1))
    for query in (old, new):
        page = pages.run_page(path, admin=True, **query)
        assert not pages.errors(page)
        assert {key: page.session_state[key] for key in link} == {
            key: [value] if key in ("models", "layered") else value for key, value in new.items()
        }
