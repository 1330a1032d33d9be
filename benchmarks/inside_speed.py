"""The three instruments, in plain forward passes of a sentence of 15 tokens.

python -m benchmarks.inside_speed [--model NAME] [--repeats 3] [--device cuda]
"""

import statistics
from collections.abc import Callable
from functools import partial

import torch

import cap_core
from benchmarks.timing import arguments, timed
from cap_core.base.notices import listening
from cap_core.inside.decoders import encode
from cap_core.inside.options import DEFAULT_FRAME, DEFAULT_MODEL
from cap_core.inside.readability import readable_layers

SENTENCE = "The old man finally kicked the bucket last winter, after a long illness."
LONG_TEXT = (
    f"{SENTENCE} His children sold the farm to a young couple from the nearby town. "
    "They painted the barn red and planted apple trees along the narrow muddy road. "
    "Nobody in the village had ever seen so much red tape over one wooden fence."
)
SPAN = "kicked the bucket"
TARGET = 25


def main() -> None:
    chosen = arguments(__doc__, model=DEFAULT_MODEL, repeats=3)
    model = cap_core.load_model(chosen.model, device=chosen.device)
    short, long = (encode(model, text, "text") for text in (SENTENCE, LONG_TEXT))

    def seconds(work: Callable[[], object], repeats: int = chosen.repeats) -> float:
        return statistics.median(timed(work)[0] for _ in range(repeats))

    @torch.inference_mode()
    def plain_pass() -> float:
        return float(model.module(model.tensor([short.ids])).logits[0, -1, 0])

    one_pass = seconds(plain_pass, 5 * chosen.repeats)
    print(f"{chosen.model}: a plain pass of {len(short.offsets)} tokens takes {one_pass:.3f} s")

    def report(name: str, taken: float, remark: str = "") -> None:
        print(f"{name}: {taken:.2f} s, {taken / one_pass:.1f} passes{remark}", flush=True)

    check = seconds(lambda: readable_layers(model, DEFAULT_FRAME), 1)
    report("the check on plain words", check, ", once for each model and frame")
    layer = model.n_layers // 3
    instruments: dict[str, Callable[[str], object]] = {
        "merges": lambda text: cap_core.merges(model, text),
        "meaning": lambda text: cap_core.meaning(model, text, SPAN),
        "heads": lambda text: cap_core.heads(model, text, SPAN, answer=" He", layer=layer),
    }
    for name, instrument in instruments.items():
        with listening():
            short_time = seconds(partial(instrument, SENTENCE))
            long_time = seconds(partial(instrument, LONG_TEXT), 1)
        target = f", below layer {layer}" if name == "heads" else f" (target {TARGET})"
        report(f"{name}, {len(short.offsets)} tokens", short_time, target)
        growth = f", {long_time / short_time:.1f} times as long"
        report(f"{name}, {len(long.offsets)} tokens", long_time, growth)


if __name__ == "__main__":
    main()
