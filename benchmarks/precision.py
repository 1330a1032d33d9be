"""A sweep in bfloat16 beside float32: its speed, and how far the two agree.

python -m benchmarks.precision [--items 100] [--device cuda]
"""

from functools import partial

import pandas as pd

from benchmarks.sweep_speed import ours, right_items
from benchmarks.timing import arguments, timed
from cap_core.models.hardware import matrix_speed
from cap_core.models.loading import load_model


def main() -> None:
    chosen = arguments(__doc__, items=100)
    items, found = right_items(chosen.items), list[pd.Series]()
    for dtype in ("float32", "bfloat16"):
        model = load_model(device=chosen.device, dtype=dtype)
        ours(model, items[:1])
        seconds, predictions = timed(partial(ours, model, items))
        answers = model.tokenizer.target_ids([i.prompt for i in items], [i.target for i in items])
        targets = [answers[int(key)][0] for key in predictions.index.get_level_values("item")]
        survival, peak = (predictions == targets).mean(), matrix_speed(model.device, model.dtype)
        print(f"{dtype}: {seconds:.1f} s, {survival:.1%} survive, peak {peak / 1e9:.0f} GFLOP/s")
        found.append(predictions)
    print(f"equal predictions: {(found[0] == found[1]).mean():.1%} of {len(found[0]):,}")


if __name__ == "__main__":
    main()
