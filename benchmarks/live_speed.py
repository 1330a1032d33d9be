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
from cap_core.pooling.live.questions import LiveQuestion, Survey
from cap_core.pooling.live.replies import reply_all
from cap_core.pooling.live.span_map import run_survey
from cap_core.pooling.spans import words_and_phrases
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Span

PROMPTS = {
    "early split": 'a tawny wild cat with a thick mane that hunts on the plains is called a "',
    "late split": 'a small tool that a cook uses to take the skin off a zucchini is called a "',
}
"""The tokens before the first word of several are shared by all runs, so its place matters."""
LAYER, REPEATS = 3, 5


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
            asked = LiveQuestion(tokens.ids, None, spans, LAYER, "mean")
            [reply] = reply_all(model, [asked])
            firsts = reply.unpooled_words[0].ids[0], reply.pooled_words[0].ids[0]
            if firsts != (forward(tokens.ids), mean_pooled(tokens.ids, spans, LAYER)):
                sys.exit("The predictions differ.")
            of_spans = Survey.of_spans(asked, reply, words_and_phrases(tokens, parse))
            works: dict[str, Callable[[], object]] = {
                "plain": partial(forward, tokens.ids),
                "words at one layer": partial(reply_all, model, [asked]),
                f"map of {len(of_spans.rows)} spans": partial(run_survey, model, of_spans),
                "every protocol": partial(run_survey, model, Survey.of_protocols(asked, reply)),
            }
            rounds = [[timed(work)[0] for work in works.values()] for _ in range(REPEATS)]
            medians = list(map(statistics.median, zip(*rounds, strict=True)))
            times = (
                f"{what} {seconds * 1000:.0f} ms ({seconds / medians[0]:.1f}×)"
                for what, seconds in zip(works, medians, strict=True)
            )
            print(f"{name}, {level}, {len(tokens)} → {len(spans)}: {', '.join(times)}")


if __name__ == "__main__":
    main()
