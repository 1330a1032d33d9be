import pytest

from cap_core.composition.options import ProbeSettings
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.recipes.estimate import _share_right
from cap_core.replication.paper_drops import paper_drops


def test_a_bare_hub_name_has_the_papers_values():
    assert paper_drops("gpt2-large", 36).equals(paper_drops("openai-community/gpt2-large", 36))
    assert not paper_drops("gpt2-large", 36).empty
    assert paper_drops("someone/gpt2-large", 36).empty


def test_a_bare_hub_name_is_estimated_from_its_own_sweep():
    assert "as by gpt2-large." in _share_right(SweepSettings(model="gpt2-large", task="hp"))[1]


@pytest.mark.parametrize("path", [r"C:\Users\Ann\my é.txt", r"data\my é.txt", "/a:b/my é.txt"])
def test_a_file_has_one_name_whichever_system_stored_its_path(path):
    assert SweepSettings(items=path).source == ProbeSettings(treebank=path).source == "my é.txt"
