"""Is a sweep right on this card, and how fast is it? This takes a few minutes, and no network.

    python -m benchmarks.gpu [--device cuda:0] [--models gpt2-large,llama-3-8b]
                             [--dtypes float32,bfloat16] [--seconds 5]

First both engines are checked against the CPU, on small models. Then models of the named shapes are
built with random weights, and a whole sweep is timed, from the prompts to the stored tables: every
layer, three protocols, words. It gets as many items as the card could do in --seconds at the rate
of one large matrix product. The shapes small-gpt2 and small-llama suit a CPU.
"""

import copy
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from benchmarks import random_models
from benchmarks.hooked_loop import KEY, REDUCTIONS, hooked_sweep
from benchmarks.random_models import Question
from benchmarks.timing import arguments, timed
from cap_core.base.errors import CapError, check_choice, is_out_of_memory
from cap_core.base.notices import listening
from cap_core.engine.variants import RESIDUAL, SITES
from cap_core.models.batching import release_memory
from cap_core.models.hardware import choose_dtype, matrix_speed
from cap_core.models.language_model import LanguageModel
from cap_core.models.sizes import ModelSize, check_fits
from cap_core.pooling.sweep.cost import pooled_operations, unpooled_operations
from cap_core.pooling.sweep.run import sweep
from cap_core.reports.kinds import open_result

TOLERANCE = 1e-4
"""In nats. On the small models, float32's rounding stays far below this, and TF32's far above."""
_FEWEST_ITEMS, _MOST_ITEMS = 4, 512


def our_sweep(model: LanguageModel, questions: Sequence[Question], **options: Any) -> pd.DataFrame:
    """The same table as ``hooked_sweep`` gives."""
    options |= {"protocols": tuple(REDUCTIONS), "start_token": "on", "all_items": True}
    rows = [(question.prompt, question.target) for question in questions]
    with tempfile.TemporaryDirectory() as folder, listening():
        items = Path(folder) / "items.csv"
        pd.DataFrame(rows, columns=["prompt", "target"]).to_csv(items, index=False)
        result = open_result(sweep(model, items=items, out=Path(folder) / "result", **options))
        return result.read("pooled").set_index(KEY).sort_index()


def difference(found: pd.DataFrame, expected: pd.DataFrame) -> tuple[float, float]:
    """The largest gap in a log-probability, and the share of runs with the same top token."""
    found = found.reindex(expected.index)
    gaps = (found["log_probability"] - expected["log_probability"]).abs()
    same = found["prediction_id"] == expected["prediction_id"]
    return float(gaps.max(skipna=False)), float(same.mean())


def check(shape: str, device: torch.device) -> bool:
    """Whether both engines on the device give what the hooked loop gives on the CPU.

    The loop cannot pool inside a block, so at those sites the packed engine on the CPU stands in.
    """
    questions = random_models.questions(12)
    module = random_models.random_module(shape, torch.device("cpu"))
    on_cpu = random_models.language_model(shape, module)
    model = random_models.language_model(shape, copy.deepcopy(module).to(device))
    if not model.packed:
        print(f"{shape}: FAILED, as the packed engine did not pass its trial at loading")
        return False
    expected = hooked_sweep(module, questions)
    tables = {
        "packed": (our_sweep(model, questions), expected),
        "native": (our_sweep(model.natively(), questions), expected),
    }
    for site in (site for site in SITES if site != RESIDUAL):
        tables[site] = (
            our_sweep(model, questions, site=site),
            our_sweep(on_cpu, questions, site=site),
        )

    passed = True
    for name, pair in tables.items():
        gap, same = difference(*pair)
        agrees = gap <= TOLERANCE and same >= 0.99  # a near tie may fall either way
        verdict = "agrees with the CPU" if agrees else "FAILED"
        print(f"{shape}, {name}: {verdict} ({gap:.1e} nats, {same:.1%} the same)", flush=True)
        passed &= agrees
    return passed


def needed_operations(size: ModelSize, questions: Sequence[Question]) -> int:
    groupings = [question.grouping for question in questions]
    pooled = pooled_operations(size, groupings, range(size.n_layers))
    return unpooled_operations(size, groupings) + len(REDUCTIONS) * pooled


def measure(shape: str, device: torch.device, dtype: torch.dtype, seconds: float) -> None:
    """Print the speed of the hooked loop and of each engine."""
    size = random_models.size(shape)
    check_fits(shape, size, device, dtype)
    rate = matrix_speed(device, dtype)
    questions = random_models.questions(_MOST_ITEMS)
    affordable = int(_MOST_ITEMS * seconds * rate / needed_operations(size, questions))
    questions = questions[: max(affordable, _FEWEST_ITEMS)]
    needed = needed_operations(size, questions)
    model = random_models.language_model(shape, random_models.random_module(shape, device, dtype))
    print(f"  {len(questions)} items; one matrix product: {rate / 1e12:.3g} TFLOP/s", flush=True)

    hooked_sweep(model.module, questions[:1])  # the first call of each kernel loads it
    loop_seconds, expected = timed(partial(hooked_sweep, model.module, questions))
    print(f"  hooked loop: {loop_seconds:.1f} s for {len(expected):,} pooled runs", flush=True)
    for name, engine in (("packed", model), ("native", model.natively())):
        if name == "packed" and not model.packed:
            print("  packed: not used, as it did not pass its trial at loading")
            continue
        our_sweep(engine, questions[:1])
        took, found = timed(partial(our_sweep, engine, questions))
        gap, same = difference(found, expected)
        print(
            f"  {name}: {took:.1f} s, {loop_seconds / took:.2f} times as fast as the loop, "
            f"{needed / took / rate:.0%} of the product's rate "
            f"({gap:.1e} nats from the loop, {same:.1%} the same)",
            flush=True,
        )


def main() -> None:
    chosen = arguments(
        __doc__, models="gpt2-large,llama-3-8b", dtypes="float32,bfloat16", seconds=5.0
    )
    device = torch.device("cuda:0" if chosen.device == "cuda" else chosen.device)
    shapes = chosen.models.split(",")
    dtypes = {name: choose_dtype(name) for name in chosen.dtypes.split(",")}
    for shape in shapes:
        check_choice("model", shape, random_models.SHAPES)

    # As in many notebooks and containers. If a sweep failed to switch it off, the check would fail.
    torch.set_float32_matmul_precision("high")
    passed = [check(shape, device) for shape in random_models.SMALL_SHAPES]
    torch.set_float32_matmul_precision("highest")
    if not all(passed):
        sys.exit(f"The results on {device} are wrong, so nothing was timed.")

    for shape in shapes:
        for name, dtype in dtypes.items():
            print(f"{shape} in {name}", flush=True)
            try:
                measure(shape, device, dtype, chosen.seconds)
            except CapError as error:
                print(f"  Skipped. {error}")
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                print(f"  Skipped. It does not fit in the free memory of {device}.")
            release_memory()


if __name__ == "__main__":
    try:
        main()
    except CapError as error:
        sys.exit(str(error))
