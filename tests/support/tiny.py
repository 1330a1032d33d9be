"""A tiny model of each family. Each has a different kind of tokenizer."""

import csv
import itertools
from string import ascii_lowercase

import tokenizers
import torch
import transformers
from tokenizers import decoders, models, pre_tokenizers, processors, trainers

WORDS = ["dog", "cat", "fish", "tea", "king", "fight", "knife", "tree"]
_TEXT = [f'the {a} is a type of "{b} is called a " {a}' for a in WORDS for b in WORDS]
_SHAPE = {
    "hidden_size": 32,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "max_position_embeddings": 256,
    "initializer_range": 0.3,  # with the default, every input gives nearly the same output
    "bos_token_id": 0,
    "eos_token_id": 0,
}


def _byte_level(trim_offsets):
    """With ``trim_offsets``, offsets leave out the leading space, and a lone space's are empty."""
    backend = tokenizers.Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.post_processor = processors.ByteLevel(add_prefix_space=False, trim_offsets=trim_offsets)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=["<|endoftext|>"], initial_alphabet=alphabet)
    backend.train_from_iterator(_TEXT, trainer)
    return backend


def _sentencepiece():
    """Adds a start token and an end token, and falls back to bytes."""
    pieces = ["▁", '"', *WORDS, *(f"▁{word}" for word in [*WORDS, "is", "a", "of", '"'])]
    pieces += ["<s>", "</s>", *ascii_lowercase, *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    backend = tokenizers.Tokenizer(
        models.BPE(vocabulary, [], byte_fallback=True, ignore_merges=True)
    )
    backend.add_special_tokens(["<s>", "</s>"])
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Metaspace(prepend_scheme="first"),
            pre_tokenizers.Split(tokenizers.Regex('▁?"|_'), "isolated"),
        ]
    )
    backend.decoder = decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1),
        ]
    )
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[(name, vocabulary[name]) for name in ("<s>", "</s>")]
    )
    return backend


def masking_tokenizer():
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=_sentencepiece(), mask_token="<mask>"
    )


_GROUPED = {"intermediate_size": 48, "num_key_value_heads": 2}
_SLIDING = {"sliding_window": 3, "layer_types": ["sliding_attention", "full_attention"] * 2}
_LLAMA_3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
CHAT = "<s>king {{ messages[0].content }}</s> tree\n"

FAMILIES = {
    "gpt2": (lambda: _byte_level(trim_offsets=False), {}),
    "llama": (
        _sentencepiece,
        _GROUPED | {"rope_parameters": _LLAMA_3 | {"original_max_position_embeddings": 8}},
    ),
    "gpt_neox": (lambda: _byte_level(trim_offsets=True), {"intermediate_size": 48}),
    "qwen2": (
        lambda: _byte_level(trim_offsets=False),
        _GROUPED | _SLIDING | {"use_sliding_window": True},
    ),
    "gemma": (_sentencepiece, _GROUPED | {"head_dim": 12}),
    "gemma2": (
        _sentencepiece,
        _GROUPED
        | _SLIDING
        | {"head_dim": 12, "query_pre_attn_scalar": 9}
        | {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 5.0},
    ),
}


def save(family, folder, dtype=torch.float32):
    build_tokenizer, extras = FAMILIES[family]
    backend = build_tokenizer()
    config = transformers.AutoConfig.for_model(
        family, vocab_size=backend.get_vocab_size(), **_SHAPE, **extras
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for weight in model.parameters():
        if weight.dim() == 1:  # norms and biases start out all alike, which would hide a mix-up
            weight.data += 0.2 * torch.randn_like(weight)
    model.to(dtype).save_pretrained(folder)
    chat = CHAT if build_tokenizer is _sentencepiece else None
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=chat)
    tokenizer.save_pretrained(folder)
    return folder


ENCODERS = {
    "bert": {},
    "roberta": {"pad_token_id": 1},
    "deberta": {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    "deberta-v2": {"relative_attention": True, "position_buckets": 8},
}


def save_encoder(family, folder):
    backend = _sentencepiece()
    shape = _SHAPE | {"max_position_embeddings": 64, "intermediate_size": 48}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=backend.get_vocab_size(), **shape, **ENCODERS[family]
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(folder)
    return folder


def write_trees(path):
    """64 sentences with 200 distinct phrases: 8 subjects, 64 objects, 64 VPs and 64 wholes."""
    trees = (
        f"( (S (NP-SBJ-1 (DT A) (NN {b})) (VP (VBZ is) (NP (NN {a}) (NN {b})))) )\n"
        for a, b in itertools.product(WORDS, WORDS)
    )
    path.write_text("".join(trees))
    return path


def write_items(path, rows=None):
    """By default 64 distinct prompts of several lengths, each with a word to pool."""
    rows = rows or [
        (f'{"the " * (i % 3)}{a}_{b} is a type of "', b)
        for i, (a, b) in enumerate(itertools.product(WORDS, WORDS))
    ]
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("prompt", "target"), *rows])
    return path
