"""A sweep in bfloat16 beside float32: its speed, and how far the two agree.

python -m benchmarks.precision [--items 100] [--device cuda] [--imitate 1]
"""

from contextlib import nullcontext
from functools import partial
from typing import Any

import pandas as pd
import torch
from torch.overrides import TorchFunctionMode

from benchmarks.sweep_speed import ours, right_items
from benchmarks.timing import arguments, timed
from cap_core.models.loading import load_model


class Imitation(TorchFunctionMode):
    """For a processor without bfloat16: multiply in float32 and round, as one that has it does."""

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        multiplies = func in (torch.addmm, torch.nn.functional.linear)
        if not (multiplies and args[0].dtype == torch.bfloat16):
            return func(*args, **kwargs or {})
        return func(*(a if a is None else a.float() for a in args), **kwargs or {}).bfloat16()


def main() -> None:
    chosen = arguments(__doc__, items=100, imitate=0)
    items, found = right_items(chosen.items), list[pd.Series]()
    for dtype in ("float32", "bfloat16"):
        model = load_model(device=chosen.device, dtype=dtype)
        with Imitation() if chosen.imitate else nullcontext():
            ours(model, items[:1])
            seconds, predictions = timed(partial(ours, model, items))
        answers = model.tokenizer.target_ids([i.prompt for i in items], [i.target for i in items])
        targets = [answers[int(key)][0] for key in predictions.index.get_level_values("item")]
        print(
            f"{dtype}: {seconds:.1f} s, {(predictions == targets).mean():.1%} survive", flush=True
        )
        found.append(predictions)
    print(f"equal predictions: {(found[0] == found[1]).mean():.1%} of {len(found[0]):,}")


if __name__ == "__main__":
    main()
