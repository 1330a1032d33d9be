"""What the live page computes for a prompt of 20 tokens, beside one plain forward pass.

python -m benchmarks.live_speed [--device cuda]
"""

import statistics
import sys
from collections.abc import Callable
from functools import partial

import torch
from transformers import AutoModelForCausalLM

from benchmarks.timing import arguments, timed
from cap_core.models.layout import Ids
from cap_core.models.loading import load_model
from cap_core.pooling.choices import PAPER_PROTOCOLS, PROTOCOLS
from cap_core.pooling.prompt import trace
from cap_core.settings import DEFAULT_MODEL
from cap_core.text.parsers import get_parser
from cap_core.text.segment import Segmenter

PROMPTS = {
    "early split": 'a tawny wild cat with a thick mane that hunts on the plains is called a "',
    "late split": 'a small tool that a cook uses to take the skin off a zucchini is called a "',
}
"""The tokens before the first word of several are shared by all runs, so its place matters."""
REPEATS = 9


def main() -> None:
    device = arguments(__doc__).device
    model = load_model(device=device)
    plain = AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL).to(device).eval()

    @torch.inference_mode()
    def forward(ids: Ids) -> int:
        return int(plain(model.tensor(ids)[None], use_cache=False).logits[0, -1].argmax())

    for name, prompt in PROMPTS.items():
        tokens, [parse] = model.tokenizer.encode(prompt), get_parser("spacy").parse([prompt])
        for level in ("word", "phrase"):
            spans = Segmenter(level).spans(tokens, parse)
            runs = [
                partial(trace, model, tokens, spans, protocols=p)
                for p in (PAPER_PROTOCOLS, PROTOCOLS)
            ]
            if runs[0]().answer_id != forward(tokens.ids):
                sys.exit("The predictions differ.")
            works: list[Callable[[], object]] = [partial(forward, tokens.ids), *runs]
            rounds = [[timed(work)[0] for work in works] for _ in range(REPEATS)]
            one, three, five = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{name}, {level}, {len(tokens)} → {len(spans)}: plain {one * 1000:.0f} ms, three "
                f"protocols {three * 1000:.0f} ms ({three / one:.1f}×), all five {five / one:.1f}×"
            )


if __name__ == "__main__":
    main()
