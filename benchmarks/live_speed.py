"""What the live page computes for a prompt of 20 tokens, beside one plain forward pass.

python -m benchmarks.live_speed [--device cuda]
"""

import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial

import torch
from transformers import AutoModelForCausalLM

from benchmarks.timing import arguments, timed
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.models.layout import Ids
from cap_core.models.loading import load_model
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.prompt import trace
from cap_core.spec.pooling import PAPER_PROTOCOLS, PROTOCOLS
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Span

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
        return int(
            plain(model.tensor(ids)[None], use_cache=False, logits_to_keep=1).logits.argmax()
        )

    @torch.inference_mode()
    def mean_pooled(ids: Ids, spans: Sequence[Span], layer: int) -> int:
        [stream] = plain(model.tensor(ids)[None], output_hidden_states=True).hidden_states[layer]
        stream = torch.stack([stream[start:end].mean(0) for start, end in spans])[None]
        for block in plain.transformer.h[layer:]:
            stream = block(stream)
        return int(plain.lm_head(plain.transformer.ln_f(stream[0, -1])).argmax())

    for name, prompt in PROMPTS.items():
        tokens, [parse] = model.tokenizer.encode(prompt), get_parser("spacy").parse([prompt])
        for level in ("word", "phrase"):
            spans = Segmenter(level).spans(tokens, parse)
            runs = [
                partial(trace, model, tokens, spans, protocols=p)
                for p in (PAPER_PROTOCOLS, PROTOCOLS)
            ]
            found = runs[0]()
            tops = [outcome.top[0].token_id for outcome in found.pooled["mean"].values()]
            expected = [mean_pooled(tokens.ids, spans, layer) for layer in range(len(tops))]
            if (found.answer_id, tops) != (forward(tokens.ids), expected):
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
