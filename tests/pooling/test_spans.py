import pytest

from cap_core import CapError
from cap_core.corpora.items import Item
from cap_core.pooling.options import Pooling
from cap_core.pooling.spans import segment
from cap_core.text.prompts import Template


def test_an_items_own_parse_and_spans_are_used_among_others(gpt2, parser):
    tree = "(S (X (DT the)) (Y (JJ old) (NN man) (VBZ is)) (RB here))"
    items = [
        Item("1", "the old man is here", "", brackets=tree),
        Item("2", "old man is here", "", Template("the "), spans=((4, 10),)),
    ]
    own, parsed = segment(items, gpt2.tokenizer.encode, ["phrase", "given"], parse=parser.parse)
    assert own.spans["phrase"] == ((0, 1), (1, 4), (4, 5))
    assert parsed.spans["phrase"] == ((0, 3), (3, 4), (4, 5))
    assert parsed.spans["given"] == ((0, 1), (1, 2), (2, 4), (4, 5))

    unpooled = Pooling(pool_template=False)
    [found] = segment(items[1:], gpt2.tokenizer.encode, ["phrase"], unpooled, parser.parse)
    assert found.spans["phrase"][:2] == ((0, 1), (1, 3))


@pytest.mark.parametrize(("key", "start"), [("7", "Item 7"), ("", "The prompt")])
def test_a_long_prompt_is_refused_before_it_is_parsed(gpt2, key, start):
    with pytest.raises(CapError, match=f"^{start} .*1,025 tokens"):
        list(segment([Item(key, " a" * 1025, "")], gpt2.tokenizer.encode, parse=pytest.fail))
