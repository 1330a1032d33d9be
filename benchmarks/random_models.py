"""Models with random weights, and prompts in a made-up language, which need no download."""

import random
from itertools import accumulate, pairwise, product
from string import ascii_lowercase
from typing import Any, NamedTuple

import tokenizers
import torch
from transformers import AutoModelForCausalLM, GPT2Config, LlamaConfig, PreTrainedTokenizerFast

from cap_core.engine.reads import Answer
from cap_core.models.language_model import LanguageModel
from cap_core.models.sizes import ModelSize, size_of
from cap_core.pooling.sweep.groupings import Grouping

_SYLLABLES = ["".join(letters) for letters in product(ascii_lowercase, repeat=2)]
_VOCABULARY = ["<s>", "[UNK]", *_SYLLABLES, *(f"##{syllable}" for syllable in _SYLLABLES)]
_ID = {token: number for number, token in enumerate(_VOCABULARY)}
_ENDING = [["is"], ["it"], ["an"], ["ox"]]
"""Words that end every prompt, as a task's template does."""

_ENDS: dict[str, Any] = {"bos_token_id": 0, "eos_token_id": 0}
_GPT2: dict[str, Any] = _ENDS | {"activation_function": "gelu_pytorch_tanh"}
# With weights of the usual size, a small model gives nearly the same output whatever is pooled.
_SMALL: dict[str, Any] = {"vocab_size": len(_VOCABULARY), "initializer_range": 0.1}
SMALL_SHAPES = {
    "small-gpt2": GPT2Config(n_layer=4, n_embd=128, n_head=2, **_GPT2, **_SMALL),
    "small-llama": LlamaConfig(
        num_hidden_layers=4,
        hidden_size=128,
        intermediate_size=256,
        num_attention_heads=4,
        num_key_value_heads=2,
        **_ENDS,
        **_SMALL,
    ),
}
SHAPES = SMALL_SHAPES | {
    "gpt2-large": GPT2Config(n_layer=36, n_embd=1280, n_head=20, **_GPT2),
    "llama-3-8b": LlamaConfig(
        num_hidden_layers=32,
        hidden_size=4096,
        intermediate_size=14336,
        num_attention_heads=32,
        num_key_value_heads=8,
        vocab_size=128256,
        **_ENDS,
    ),
}


class Question(NamedTuple):
    key: str
    """Its row in a table of items, from 1."""
    prompt: str
    target: str
    """After a space, so that it is never taken for the end of the prompt's last word."""
    grouping: Grouping
    """Its tokens, words and answer, known from how it was made and not from our code."""


def questions(n: int) -> list[Question]:
    """Each prompt has 4 to 12 words and a fixed ending. About a third of its words are split."""
    generator, found = random.Random(0), []
    for number in range(1, n + 1):
        sizes = generator.choices((1, 2, 3), (7, 2, 1), k=generator.randint(3, 11))
        sizes.insert(generator.randint(0, len(sizes)), 2)  # so that there is something to pool
        words = [generator.choices(_SYLLABLES, k=size) for size in sizes] + _ENDING
        target = generator.choice(_SYLLABLES)
        pieces = [f"##{part}" if at else part for word in words for at, part in enumerate(word)]
        ids = tuple(_ID[piece] for piece in ["<s>", *pieces])
        spans = tuple(pairwise(accumulate([0, 1, *map(len, words)])))
        prompt = " ".join(map("".join, words))
        grouping = Grouping(ids, spans, Answer((_ID[target],)))
        found.append(Question(str(number), prompt, f" {target}", grouping))
    return found


def size(shape: str) -> ModelSize:
    return size_of(shape, random_module(shape, torch.device("meta")))


def random_module(shape: str, device: torch.device, dtype: torch.dtype = torch.float32) -> Any:
    """Transformers' own model. Its weights are drawn on the device, and depend on which it is."""
    torch.manual_seed(0)
    with device:
        module = AutoModelForCausalLM.from_config(SHAPES[shape], dtype=dtype)
    return module.eval().requires_grad_(False)


def language_model(shape: str, module: Any) -> LanguageModel:
    """It is tried on a few tokens, as every model is when it loads."""
    backend = tokenizers.Tokenizer(tokenizers.models.WordPiece(_ID, unk_token="[UNK]"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    backend.decoder = tokenizers.decoders.WordPiece()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="<s>")
    return LanguageModel(module, tokenizer, shape, "random weights", None)
