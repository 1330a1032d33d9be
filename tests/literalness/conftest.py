from functools import cache

import pytest

from cap_core.literalness import scorer
from cap_core.models.encoder import load_encoder


@pytest.fixture(scope="module")
def encoders_loaded_once():
    """Each call of ``score`` loads its model afresh, which would take most of these tests' time."""
    load = cache(lambda name, revision: load_encoder(name, device="cpu", revision=revision))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scorer, "load_encoder", lambda name, revision, **_: load(name, revision))
        yield
