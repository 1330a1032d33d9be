import numpy as np
import pytest
import tiny
import torch
import transformers

from cap_core import CapError
from cap_core.base.progress import silent
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.composition.cache import open_cache
from cap_core.composition.embedding import embed_texts, fill_cache
from cap_core.models.encoder import load_encoder
from cap_core.models.layers import View

TEXTS = ["a dog", "tea", "the king is a type of fish", "a cat"]


def check_against_transformers(encoder, summary_position):
    """The oracle embeds each text alone, through the library's own tokenizer and model."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder.info.name)
    model = transformers.AutoModel.from_pretrained(encoder.info.name).eval()
    layers = (0, 2, encoder.info.n_layers)
    ours = embed_texts(encoder, TEXTS, [View(r, n) for r in ("cls", "avg") for n in layers])
    for index, text in enumerate(TEXTS):
        with torch.no_grad():
            states = model(torch.tensor([tokenizer(text).input_ids]), output_hidden_states=True)
        for layer in layers:
            [tokens] = states.hidden_states[layer].numpy()
            for name, expected in (("cls", tokens[summary_position]), ("avg", tokens.mean(0))):
                np.testing.assert_allclose(ours[name, layer][index], expected, 1e-3, 1e-3)


@pytest.mark.parametrize("family", tiny.ENCODERS)
def test_an_encoder_is_read_at_its_first_token(tiny_encoders, family):
    check_against_transformers(load_encoder(str(tiny_encoders[family])), 0)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_decoder_is_read_at_its_last_real_token(tiny_folders, family):
    check_against_transformers(load_encoder(str(tiny_folders[family])), -1)


def test_real_bert_and_gpt2(bert):
    check_against_transformers(bert, 0)
    check_against_transformers(load_encoder(DEFAULT_MODEL), -1)


def test_a_decoder_embeds_a_texts_beginnings_in_the_same_run(tiny_folders, tmp_path, monkeypatch):
    texts = ["a dog is tea", "a cat", "a", "a dog", "a do", "dog is tea", "dog"]
    encoder, views = load_encoder(str(tiny_folders["gpt2"])), [View("cls", 2), View("avg", 4)]
    expected, run, ran = embed_texts(encoder, texts, views), encoder._run, []
    monkeypatch.setattr(encoder, "_run", lambda rows, **k: ran.extend(rows) or run(rows, **k))
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    with open_cache("tiny", "float32") as cache:
        fill_cache(cache, encoder, texts, views, silent)
        for view in views:
            with cache.matrix(texts, view, tmp_path / "scratch") as found:
                np.testing.assert_allclose(found.rows(np.arange(7)), expected[view], 1e-4, 1e-4)
    assert len(ran) <= 4


def test_a_bfloat16_run_gives_float32_vectors(tiny_encoders):
    encoder = load_encoder(str(tiny_encoders["bert"]), dtype="bfloat16")
    [vectors] = embed_texts(encoder, TEXTS, [View("cls", 4)]).values()
    assert vectors.dtype == np.float32
    assert len(np.unique(vectors, axis=0)) == len(TEXTS)


def test_a_model_of_another_kind_is_refused(tmp_path):
    transformers.T5Config().save_pretrained(tmp_path)
    with pytest.raises(CapError, match="'t5' model, which cannot be probed"):
        load_encoder(str(tmp_path))
