"""A tiny benepar model in the layout of the published ones, trained by benepar's own code."""

import io
import json

import nltk
import pytest
import sentencepiece
import torch
import transformers
from benepar import InputSentence
from benepar.decode_chart import ChartDecoder
from benepar.nkutil import HParams
from benepar.parse_chart import ChartParser

# No parser of English would give the first tree, so it can only come from these weights.
TREES = {
    "The dog saw a cat.": "(S (X (DT The) (NN dog) (VBD saw)) (NP (DT a) (NN cat)) (. .))",
    "Cats left.": "(S (NP (NNS Cats)) (VP (VBD left)) (. .))",
    'oak is a "': '(S (NP (NN oak)) (VP (VBZ is) (NP (DT a) (`` "))))',
    "a cat (Tom)": "(NP (DT a) (NN cat) (PRN (-LRB- -LRB-) (NNP Tom) (-RRB- -RRB-)))",
}

_HPARAMS = {
    **dict.fromkeys(["use_pretrained", "use_encoder", "predict_tags"], True),
    **dict.fromkeys(["d_model", "d_ff", "d_label_hidden", "d_tag_hidden", "encoder_max_len"], 32),
    **{f"{part}_dropout": 0.0 for part in ("morpho_emb", "relu", "residual", "attention")},
    **{"num_layers": 1, "num_heads": 2, "d_kv": 8, "tag_loss_scale": 5.0},
    **{"use_chars_lstm": False, "force_root_constituent": True},
}


class _Example(InputSentence):
    tree = None


def save(family, folder):
    """Transformers 4's own special-token methods are put back while benepar builds the model."""
    torch.manual_seed(0)
    config, tokenizer_class, with_special_tokens = {"t5": _t5, "bert": _bert}[family](folder)
    config.save_pretrained(folder)
    examples = [_example(text, brackets) for text, brackets in TREES.items()]
    tags = sorted({tag for example in examples for tag in example.tags})
    with pytest.MonkeyPatch.context() as patch:
        name = "build_inputs_with_special_tokens"
        patch.setattr(tokenizer_class, name, with_special_tokens, raising=False)
        parser = ChartParser(
            tag_vocab={tag: index for index, tag in enumerate(tags)},
            label_vocab=ChartDecoder.build_vocab([example.tree for example in examples]),
            char_vocab=None,
            hparams=HParams(**_HPARAMS),
            pretrained_model_path=str(folder),
        )
    _train(parser, examples)
    state = parser.state_dict()
    if family == "bert":
        state["pretrained_model.embeddings.position_ids"] = torch.arange(64)[None]
    torch.save(state, folder / "benepar_model.bin")
    config.benepar = parser.config
    config.save_pretrained(folder)
    return parser


def _example(text, brackets):
    tree = nltk.Tree.fromstring(f"(TOP {brackets})")
    words = [{"-LRB-": "(", "-RRB-": ")"}.get(word, word) for word in tree.leaves()]
    spaces = []
    for word in words:
        text = text.lstrip().removeprefix(word)
        spaces.append(text.startswith(" "))
    example = _Example(words, spaces, [tag for _, tag in tree.pos()], tree.leaves())
    example.tree = tree
    return example


def _train(parser, examples):
    ((_, batch),) = parser.encode_and_collate_subbatches(examples, 1000)
    optimiser = torch.optim.Adam(parser.parameters(), lr=0.01)
    for _ in range(600):
        loss = parser.compute_loss(batch)
        if loss < 0.2:  # too low for any wrong span or tag
            return
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    raise AssertionError(f"The tiny parser did not learn its trees: the loss is {loss}")


def _t5(folder):
    """With a SentencePiece model and no tokenizer.json, as T5 tokenizers used to be saved."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TREES),
        model_writer=model,
        **{"vocab_size": 40, "hard_vocab_limit": False, "num_threads": 1, "minloglevel": 2},
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    (folder / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 200}))
    config = transformers.T5Config(
        vocab_size=140, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, dropout_rate=0.0
    )
    return config, transformers.T5Tokenizer, lambda self, ids: [*ids, self.eos_token_id]


def _bert(folder):
    letters = sorted(set("".join(TREES).lower()) - {" "})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        **{"hidden_size": 16, "intermediate_size": 16, "initializer_range": 0.5},
        **{"num_hidden_layers": 1, "num_attention_heads": 2},
        **{"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0},
    )
    return (
        config,
        transformers.BertTokenizer,
        lambda self, ids: [self.cls_token_id, *ids, self.sep_token_id],
    )
