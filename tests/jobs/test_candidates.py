"""The search's candidates, against plain calls to Transformers and to ``cap``."""

import numpy as np
import pytest
import torch
import transformers
from scipy.spatial.distance import cosine
from scipy.stats import entropy

import cap_core
from cap_core.jobs import candidates

LEFT, RIGHT = ["red", "kick", "very tall"], ["herring", "the bucket", "chardonnay"]


def test_a_word_in_its_phrase_against_the_word_alone(bert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert.info.name)
    model = transformers.AutoModel.from_pretrained(bert.info.name).eval()

    def states(text):
        with torch.no_grad():
            output = model(**tokenizer(f"they said: {text}", return_tensors="pt"))
        return output.last_hidden_state[0, 4:-1].numpy()

    found = {name: values for _, name, values in candidates.context_scores(bert, LEFT, RIGHT)}
    ours = found[f"{bert.info.name}, layer 12, least of the children, raw"]
    for left, right, value in zip(LEFT, RIGHT, ours, strict=True):
        inside = np.split(states(f"{left} {right}"), [len(states(left))])
        gaps = [
            cosine(a.mean(0), states(b).mean(0)) for a, b in zip(inside, (left, right), strict=True)
        ]
        assert value == pytest.approx(1 - max(gaps), abs=1e-4)


def test_likelihoods_are_the_models_own_loss(gpt2):
    model = transformers.AutoModelForCausalLM.from_pretrained(gpt2.info.name).eval()

    def log_probability(text):
        ids = torch.tensor([gpt2.tokenizer.encode(f"They wrote about {text}").ids])
        labels = ids.masked_fill(torch.arange(ids.shape[1]) < 3, -100)
        with torch.no_grad():
            return -model(ids, labels=labels).loss.item() * (ids.shape[1] - 3)

    _, _, ours = next(candidates.likelihood_scores(gpt2, LEFT, RIGHT))
    expected = [
        log_probability(f"{a} {b}") - log_probability(a) - log_probability(b)
        for a, b in zip(LEFT, RIGHT, strict=True)
    ]
    assert ours == pytest.approx(expected, abs=1e-2)


def test_pooling_damage_is_caps(tiny_folders):
    model = cap_core.load_model(tiny_folders["gpt2"], device="cpu")
    _, name, [ours] = next(candidates.pooling_scores(model, ["king fish"]))
    span = [len(model.tokenizer.encode(text)) for text in ("The phrase", "The phrase king fish")]
    result = cap_core.cap(model, "The phrase king fish means", layer=1, spans=[span], top=10**4)
    clean, pooled = (
        [p.probability for p in sorted(side, key=lambda p: p.token_id)]
        for side in (result.clean, result.pooled)
    )
    assert (name.endswith("layer 1"), ours) == (
        True,
        pytest.approx(entropy(clean, pooled), rel=1e-3),
    )
