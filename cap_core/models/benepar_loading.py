"""Load a released benepar 0.2.0 model under Transformers 5, leaving both libraries as they are.

benepar's own loader builds a retokenizer that calls a tokenizer method which is gone. So the parser
is built without its pretrained part, and that part is then added with a retokenizer that works.
"""

import warnings
from pathlib import Path
from typing import Any

import torch
from benepar.nkutil import HParams
from benepar.parse_chart import ChartParser
from benepar.retokenization import Retokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer

from cap_core.base.errors import CapError
from cap_core.models.hardware import LOADING


class _Retokenizer(Retokenizer):  # type: ignore[misc]
    """Gives the missing method to its own tokenizer object, as benepar's constructor stores it."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "tokenizer":
            word = value("a", return_special_tokens_mask=True)
            ids, special = word["input_ids"], word["special_tokens_mask"]
            before, after = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
            value.build_inputs_with_special_tokens = lambda inner: [*before, *inner, *after]
        super().__setattr__(name, value)


def load_chart_parser(folder: Path, weights: Path) -> ChartParser:
    """On the CPU. The weights are a pickle, so nothing but tensors is read from them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            state = torch.load(weights, map_location="cpu", weights_only=True)
    except Exception:  # a damaged pickle raises many kinds
        raise CapError(
            f"{weights} is damaged, or holds more than tensors and is not safe to load. "
            "Get the model again."
        ) from None
    try:
        with LOADING:
            parser = _build(folder)
        # BERT-like models no longer save this constant, but Transformers 4 did.
        state.pop("pretrained_model.embeddings.position_ids", None)
        parser.load_state_dict(state)
    except Exception as error:  # each file format's reader raises its own kind
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise CapError(
            f"Could not load the benepar model in {folder}: {reason}. Get the model again."
        ) from None
    return parser.float().eval()


def _build(folder: Path) -> ChartParser:
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    saved = config.benepar
    hparams = {"force_root_constituent": True} | saved["hparams"]
    parser = ChartParser(**saved | {"hparams": HParams(**hparams | {"use_pretrained": False})})
    if hparams["use_pretrained"]:
        # Refuses a tokenizer that needs its own code, where benepar would offer to run it.
        AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        parser.retokenizer = _Retokenizer(str(folder), retain_start_stop=True)
        parser.pretrained_model = AutoModel.from_config(config, trust_remote_code=False)
        width = hparams["d_model"] // 2 if hparams["use_encoder"] else hparams["d_model"]
        parser.project_pretrained = torch.nn.Linear(config.hidden_size, width, bias=False)
    return parser
